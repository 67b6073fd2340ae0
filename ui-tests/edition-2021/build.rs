fn main() {
    println!("cargo::rustc-env=GPU_RANGE_DOMAIN=older");
}
