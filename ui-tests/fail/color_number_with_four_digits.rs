use gpu_range::gpu_range;

#[gpu_range(color = 0xff00)]
fn work() {}

fn main() {
    work();
}
