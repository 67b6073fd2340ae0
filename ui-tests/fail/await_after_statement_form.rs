#[gpu_range::gpu_range]
async fn load() {
    gpu_range::scoped_range!("load");
    async {}.await;
}

fn main() {}
