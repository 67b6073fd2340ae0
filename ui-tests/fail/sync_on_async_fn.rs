use gpu_range::gpu_range;

#[gpu_range(sync)]
async fn work() {}

fn main() {
    let _ = work();
}
