use gpu_range::gpu_range;

trait Layer {
    #[gpu_range]
    fn forward(&self);
}

fn call(layer: &dyn Layer) {
    layer.forward();
}

fn main() {}
