async fn tokens() -> Vec<u32> {
    vec![]
}

#[gpu_range::gpu_range]
async fn decode() -> usize {
    gpu_range::scoped_range!("decode");
    gpu_range::item_range!("token", tokens().await).count()
}

fn main() {
    drop(decode());
}
