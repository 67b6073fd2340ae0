use gpu_range::gpu_range;

#[gpu_range(start_end, batch)]
fn work() {}

fn main() {
    work();
}
