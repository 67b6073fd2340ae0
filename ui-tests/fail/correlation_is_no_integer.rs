fn main() {
    gpu_range::scoped_range!("request", correlation = "7f3a");
}
