fn main() {
    let _ = gpu_range::future_range!("load");
}
