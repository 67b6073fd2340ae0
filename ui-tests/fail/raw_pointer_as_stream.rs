fn main() {
    let raw: *mut u8 = std::ptr::null_mut();
    gpu_range::scoped_range!("gemm", stream = raw);
}
