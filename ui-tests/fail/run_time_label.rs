fn main() {
    let name = String::from("step");
    gpu_range::scoped_range!(name);
}
