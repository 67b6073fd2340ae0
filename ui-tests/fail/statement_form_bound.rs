fn main() {
    let _guard = gpu_range::scoped_range!("step");
}
