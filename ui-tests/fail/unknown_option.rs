use gpu_range::gpu_range;

#[gpu_range(colour = "red")]
fn work() {}

fn main() {
    work();
}
