use gpu_range::gpu_range;

#[gpu_range(batch verbose)]
fn work() {}

fn main() {
    work();
}
