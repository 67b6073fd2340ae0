fn main() {
    let domain = String::from("engine");
    gpu_range::mark!("step", domain = &domain);
}
