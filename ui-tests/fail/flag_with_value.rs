use gpu_range::gpu_range;

#[gpu_range(batch = true)]
fn work() {}

fn main() {
    work();
}
