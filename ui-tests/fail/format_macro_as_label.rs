fn main() {
    gpu_range::mark!(name = format!("step {}", 1));
}
