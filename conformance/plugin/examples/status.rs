//! A whole program, for the test that links one statically.

#[gpu_range::gpu_range(capture, sync)]
fn main() {
    println!("{}", gpu_range::status());
}
