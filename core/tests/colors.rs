use gpu_range_core::Color;
use proptest::{prelude::*, test_runner::RngSeed};

#[test]
fn every_name_parses_in_any_case() {
    assert_eq!(Color::names().count(), 148);
    for name in Color::names() {
        assert_eq!(name.to_uppercase().parse(), Ok(name.parse::<Color>().unwrap()));
    }
    assert_eq!(" rebecca_Purple ".parse(), Ok(Color::rgb(0x66, 0x33, 0x99)));
}

#[test]
fn three_digits_are_doubled() {
    assert_eq!("#F80".parse(), Ok(Color::argb(0xffff8800)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn six_digits_round_trip(rgb in 0u32..1 << 24) {
        prop_assert_eq!(format!("#{rgb:06x}").parse(), Ok(Color::argb(0xff00_0000 | rgb)));
    }

    #[test]
    fn only_three_or_six_hex_digits_parse(digits in "[0-9a-fA-Fg+é]{0,12}") {
        let valid = [3, 6].contains(&digits.len()) && digits.chars().all(|c| c.is_ascii_hexdigit());
        prop_assert_eq!(format!("#{digits}").parse::<Color>().is_ok(), valid);
    }
}
