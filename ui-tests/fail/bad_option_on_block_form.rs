fn main() {
    let value = gpu_range::scoped_range!("sum", colr = "red", { 1 + 1 });
    let _: u32 = value;
}
