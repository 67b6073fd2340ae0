#![deny(warnings)]

use gpu_range::{gpu_range, testing};

#[gpu_range]
extern "C" {
    fn abs(number: i32) -> i32;
}

#[test]
fn an_extern_block_needs_no_unsafe() {
    let events = testing::record(|| assert_eq!(unsafe { abs(-1) }, 1));
    assert_eq!(events.len(), usize::from(!cfg!(feature = "off")));
}
