#[gpu_range::gpu_range(domain = "shared", category = "second")]
#[unsafe(no_mangle)]
pub extern "C" fn work() {}

#[gpu_range::gpu_range(capture)]
#[unsafe(no_mangle)]
pub extern "C" fn window(inside: extern "C" fn()) {
    inside();
}
