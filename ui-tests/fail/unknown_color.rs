use gpu_range::gpu_range;

#[gpu_range(color = "ornage")]
fn work() {}

fn main() {
    work();
}
