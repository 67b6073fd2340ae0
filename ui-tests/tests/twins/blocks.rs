use crate::{IS_OFF, expect};
use gpu_range::{Color, gpu_range};

#[gpu_range(category = "model", color = "red")]
mod model {
    #![allow(dead_code)]

    pub struct Dense<const N: usize> {
        pub scale: fn(u8) -> u8,
    }
    pub struct Conv;
    pub const UNIT: Dense<{ 1 + 1 }> = Dense { scale: |x| x };

    pub trait Layer {
        fn forward(&self);
        fn describe(&self) {}
    }

    impl<const N: usize> Layer for Dense<N> {
        fn forward(&self) {
            fn helper() {}
            helper();
        }
    }

    #[gpu_range(color = "blue")]
    impl Layer for Conv {
        #[gpu_range(group = "conv", category = "own")]
        fn forward(&self) {}
    }

    impl Layer for &[u8] {
        fn forward(&self) {}
    }

    #[gpu_range(skip)]
    impl Conv {
        pub fn skipped() {}
    }

    #[cfg_attr(all(), gpu_range(skip))]
    pub fn skipped_by_cfg() {}

    #[cfg_attr(any(), gpu_range::gpu_range(skip))]
    pub fn kept_by_cfg() {}

    pub mod nested {
        impl super::Conv {
            pub fn elsewhere() {
                (0..1).for_each(|_| gpu_range::mark!());
            }
        }
    }
}

use model::{Conv, Layer};

#[test]
fn labels_name_the_type_and_the_method() {
    expect("Dense::forward\nConv::forward::conv\n[u8]::forward\nLayer::describe\n", || {
        (model::UNIT.forward(), Conv.forward(), (&[1_u8][..]).forward(), Conv.describe())
    });
    expect("Conv::elsewhere\n  mark Conv::elsewhere\n", Conv::elsewhere);
}

#[test]
fn skip_leaves_a_function_or_a_block_alone() {
    expect("kept_by_cfg\n", || (Conv::skipped(), model::skipped_by_cfg(), model::kept_by_cfg()));
}

#[test]
fn inner_options_lie_over_the_blocks() {
    let events =
        expect("Dense::forward\nConv::forward::conv\n", || (model::UNIT.forward(), Conv.forward()));
    let options: Vec<_> = events.iter().map(|event| (event.site.category(), event.color)).collect();
    assert!(
        IS_OFF
            || options
                == [(Some("model"), Color::hex(0xff0000)), (Some("own"), Color::hex(0x0000ff))]
    );
}

#[test]
fn the_attribute_is_seen_under_an_alias_and_in_any_cfg_attr() {
    use gpu_range::gpu_range as profile;
    struct Aliased;

    #[profile]
    impl Aliased {
        #[profile(skip)]
        fn skipped(&self) {}
        #[profile(group = "own")]
        fn once(&self) {}
        #[cfg_attr(all(), inline, gpu_range(skip), must_use)]
        fn among_others(&self) -> u8 {
            0
        }
        #[cfg_attr(all(), cfg_attr(not(any()), gpu_range(skip),))]
        fn nested(&self) {}
        #[cfg_attr(any(), gpu_range(skip))]
        #[cfg_attr(all(), gpu_range("second"))]
        fn either(&self) {}
    }
    let it = Aliased;
    expect("Aliased::once::own\nsecond\n", || {
        (it.skipped(), it.once(), it.among_others(), it.nested(), it.either())
    });
}

#[test]
fn a_condition_on_an_inner_block_reaches_its_functions() {
    #[gpu_range]
    mod outer {
        #![deny(warnings)]
        #[cfg_attr(all(), gpu_range(group = "on"))]
        #[cfg_attr(any(), gpu_range(skip))]
        pub mod inner {
            pub fn value() -> u8 {
                1
            }
            #[cfg_attr(all(), gpu_range(skip))]
            pub async fn skipped() -> u8 {
                2
            }
            #[cfg_attr(any(), gpu_range(skip))]
            pub async fn timed(value: u8) -> u8 {
                value
            }
        }
    }
    use outer::inner::*;
    expect("value::on\ntimed::on\n", || {
        assert_eq!([value(), crate::finish(skipped()), crate::finish(timed(3))], [1, 2, 3])
    });
}

#[test]
#[allow(clippy::needless_pub_self)]
fn odd_headers_keep_their_bodies_and_labels() {
    macro_rules! scalar {
        () => {
            f32
        };
    }
    struct Lexer<const END: char>;

    #[gpu_range]
    mod odd {
        pub(self) fn private() {}
        pub fn call(_: fn(u8) -> u8) -> scalar! {} {
            private();
            0.0
        }
        #[cfg(target_arch = "x86_64")]
        #[cfg_attr(all(), unsafe(naked))]
        extern "C" fn _back() {
            core::arch::naked_asm!("ret")
        }
    }

    #[gpu_range]
    impl Lexer<'>'> {
        fn next(&self) {}
    }
    expect("call\n  private\nLexer::next\n", || (odd::call(|x| x), Lexer::<'>'>.next()));
}
