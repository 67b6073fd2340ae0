fn main() {
    for _ in 0..3 {
        gpu_range::scoped_range!("step")
    }
}
