fn main() {
    gpu_range::counter!("depth");
}
