#[gpu_range::gpu_range(domain = "shared", category = "second")]
#[unsafe(no_mangle)]
pub extern "C" fn work() {}
