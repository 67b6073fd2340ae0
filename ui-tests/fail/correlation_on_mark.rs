fn main() {
    gpu_range::mark!("request", correlation = 7);
}
