use gpu_range::gpu_range;

fn plain0() -> u32 {
    "text"
}

#[gpu_range]
fn noted0() -> u32 {
    "text"
}

fn plain1() -> u32 {
    1;
}

#[gpu_range]
fn noted1() -> u32 {
    1;
}

async fn plain2() -> u32 {
    "text"
}

#[gpu_range]
async fn noted2() -> u32 {
    "text"
}

fn main() {}
