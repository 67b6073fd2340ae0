fn main() {
    let names = vec!["rows", "columns"];
    gpu_range::mark!("tensor", fields(names));
}
