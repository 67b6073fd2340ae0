fn main() {
    gpu_range::mark!("step {missing}");
}
