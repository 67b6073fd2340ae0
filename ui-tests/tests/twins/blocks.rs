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
