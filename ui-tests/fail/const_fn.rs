use gpu_range::gpu_range;

#[gpu_range]
const fn answer() -> u32 {
    42
}

const _: u32 = answer();

fn main() {}
