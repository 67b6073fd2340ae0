use gpu_range::gpu_range;

#[gpu_range]
mod engine {
    #[gpu_range(color = "gren")]
    pub fn step() {}
}

fn main() {
    engine::step();
}
