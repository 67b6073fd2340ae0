//! Traces the C library's file calls, with their arguments and results.
//!
//! `GPU_RANGE_TRACE=ffi.json cargo run --bin traced_ffi`

use gpu_range::{gpu_range, testing};
use std::ffi::{c_char, c_int, c_long, c_void};

#[gpu_range(domain = "libc", operations = FILE_CALLS)]
unsafe extern "C" {
    fn tmpfile() -> *mut c_void;
    fn fwrite(data: *const c_void, size: usize, count: usize, file: *mut c_void) -> usize;
    fn fseek(file: *mut c_void, offset: c_long, whence: c_int) -> c_int;
    fn fread(data: *mut c_void, size: usize, count: usize, file: *mut c_void) -> usize;
    fn fclose(file: *mut c_void) -> c_int;
    // Variadics pass through, untraced.
    fn fprintf(file: *mut c_void, format: *const c_char, ...) -> c_int;
}

#[gpu_range]
fn round_trip() {
    let mut back = [0_u8; 32];
    // SAFETY: the file is checked before use and closed once, and each buffer has the size given.
    let length = unsafe {
        let file = tmpfile();
        assert!(!file.is_null(), "{}", std::io::Error::last_os_error());
        fwrite(b"layer ".as_ptr().cast(), 1, 6, file);
        fprintf(file, c"%d".as_ptr(), 7);
        fseek(file, 0, 0);
        let length = fread(back.as_mut_ptr().cast(), 1, back.len(), file);
        fclose(file);
        length
    };
    assert_eq!(&back[..length], b"layer 7");
}

fn main() {
    for operation in FILE_CALLS.iter() {
        println!("{}: {}({})", operation.id, operation.name, operation.arguments.join(", "));
    }
    print!("\n{}", testing::record(round_trip));
}
