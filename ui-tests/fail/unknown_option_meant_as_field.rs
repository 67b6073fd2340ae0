use gpu_range::gpu_range;

#[gpu_range(tokens = 3)]
fn work() {}

fn main() {
    work();
}
