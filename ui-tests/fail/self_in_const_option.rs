use gpu_range::gpu_range;

struct Engine;

impl Engine {
    const DOMAIN: &str = "engine";

    #[gpu_range(domain = Self::DOMAIN)]
    fn step(&self) {}
}

fn main() {
    Engine.step();
}
