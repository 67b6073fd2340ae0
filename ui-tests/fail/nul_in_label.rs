use gpu_range::gpu_range;

#[gpu_range("a\0b")]
fn work() {}

fn main() {
    work();
}
