use gpu_range::gpu_range;

#[gpu_range]
fn work(text: &str) -> &str {
    text.
}

fn main() {
    work("");
}
