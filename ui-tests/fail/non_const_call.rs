use gpu_range::gpu_range;

fn pick() -> &'static str {
    "engine"
}

#[gpu_range(domain = pick())]
fn work() {}

fn main() {
    work();
}
