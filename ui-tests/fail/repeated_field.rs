fn main() {
    gpu_range::mark!("tensor", fields(a = 1, a = 2));
}
