use gpu_range::gpu_range;

#[gpu_range(color = red)]
fn work() {}

fn main() {
    work();
}
