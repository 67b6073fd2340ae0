fn main() {
    gpu_range::scoped_range!("chunk", parent = 7);
}
