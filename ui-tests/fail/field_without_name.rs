fn main() {
    gpu_range::mark!("tensor", fields([1].len()));
}
