fn main() {
    gpu_range::add_fields!();
}
