use gpu_range::gpu_range;

#[gpu_range(name = "all")]
mod engine {
    #[gpu_range(skip)]
    pub fn step() {}
}

fn main() {
    engine::step();
}
