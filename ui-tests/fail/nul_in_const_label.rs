use gpu_range::gpu_range;

const LABEL: &str = "a\0b";

#[gpu_range(name = LABEL)]
fn work() {}

fn main() {
    work();
}
