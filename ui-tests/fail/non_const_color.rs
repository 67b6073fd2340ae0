use gpu_range::gpu_range;

#[gpu_range(color = shade)]
fn work(shade: gpu_range::Color) {}

fn main() {
    work(gpu_range::Color::hex(0));
}
