#![deny(unused_must_use)]

#[gpu_range::gpu_range]
#[must_use]
async fn reserve() -> bool {
    false
}

fn main() {
    _ = async {
        reserve().await;
    };
}
