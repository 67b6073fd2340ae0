//! Which releases of Nsight Systems can be given batches.
//!
//! Those up to 2025.5 accept them, but if a thread's ranges do not arrive in the order they
//! began, the import fails and drops the rest of the report. Batches cannot keep that order: a
//! live range, from any library, overtakes the ones that wait. No call tells those releases from
//! later ones, so the version is read from the tool's library.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
};

/// A year and a number.
type Release = (u32, u32);

const FIRST_KNOWN_TO_SORT: Release = (2026, 1);

/// False too where the version cannot be read.
pub(crate) fn keeps_batches(library: &Path) -> bool {
    File::open(library).is_ok_and(|file| newest(BufReader::new(file)) >= Some(FIRST_KNOWN_TO_SORT))
}

/// Of the C strings of the form `2025.3.2.0`.
fn newest(mut library: impl BufRead) -> Option<Release> {
    let (mut text, mut newest) = (Vec::new(), None);
    while let Ok(1..) = library.read_until(0, &mut text) {
        newest = newest.max(release(&text));
        text.clear();
    }
    newest
}

fn release(text: &[u8]) -> Option<Release> {
    let [b'2', b'0', _, _, b'.', .., 0] = text else { return None };
    let mut parts = text[..text.len() - 1].split(|byte| *byte == b'.');
    let mut number = || str::from_utf8(parts.next()?).ok()?.parse().ok();
    let release = (number()?, number()?);
    number().and(number())?;
    parts.next().is_none().then_some(release)
}

#[cfg(test)]
mod tests {
    use super::{keeps_batches, newest};
    use proptest::{prelude::*, test_runner::RngSeed};
    use std::io::BufReader;

    #[test]
    fn a_library_with_no_version_gets_no_batches() {
        assert!(!keeps_batches("missing.so".as_ref()) && !keeps_batches("Cargo.toml".as_ref()));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), cases: 32, ..Default::default() })]

        #[test]
        fn a_version_is_found_wherever_a_read_splits_it(padding in 8170..8200usize) {
            let mut file = b"\x002025.5.2.0\x00\x002027.1\x00x2028.1.1.0\x0020290.1.1.0\x002030.1.1.1.0\x00".to_vec();
            file.resize(padding, b'x');
            file.extend(b"\x002025.10.1.0\x00");
            prop_assert_eq!(newest(BufReader::new(&file[..])), Some((2025, 10)));
        }
    }
}
