use gpu_range::gpu_range;

#[gpu_range(bach)]
fn work() {}

fn main() {
    work();
}
