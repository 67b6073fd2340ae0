fn main() {
    let shape = vec![2, 3];
    gpu_range::mark!("tensor", fields(shape));
}
