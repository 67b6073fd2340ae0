use gpu_range::gpu_range;

#[gpu_range]
struct Engine;

fn main() {
    let _ = Engine;
}
