fn main() {
    gpu_range::mark!("");
}
