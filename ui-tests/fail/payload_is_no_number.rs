fn main() {
    gpu_range::mark!("step", payload = "three");
}
