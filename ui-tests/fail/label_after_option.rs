use gpu_range::gpu_range;

#[gpu_range(batch, "late")]
fn work() {}

fn main() {
    work();
}
