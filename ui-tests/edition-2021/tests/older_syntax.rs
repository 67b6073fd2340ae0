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

#[test]
fn the_block_form_keeps_its_last_temporaries() {
    let name = || String::from("abc");
    assert_eq!(gpu_range::scoped_range!("name", { name().as_str() }).len(), 3);
    assert_eq!(gpu_range::scoped_range!("name", unsafe { name().get_unchecked(1..) }).len(), 2);
    assert_eq!(block_on(gpu_range::future_range!("name", length(&name()))), 3);

    async fn length(text: &str) -> usize {
        text.len()
    }
    fn block_on<F: std::future::Future>(future: F) -> F::Output {
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(future)
    }
}
