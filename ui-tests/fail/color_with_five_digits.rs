use gpu_range::gpu_range;

#[gpu_range(color = "#76b90")]
fn work() {}

fn main() {
    work();
}
