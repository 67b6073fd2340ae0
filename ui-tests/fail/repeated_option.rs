use gpu_range::gpu_range;

#[gpu_range(color = "red", color = "blue")]
fn work() {}

fn main() {
    work();
}
