fn main() {
    gpu_range::mark!("step {}", color = "red");
}
