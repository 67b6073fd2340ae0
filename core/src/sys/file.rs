//! Reads files with little code, for the outputs that every program carries.

use std::ffi::CStr;

/// Calls `visit` with each piece of the file, as far as it can be read.
#[cfg(unix)]
pub fn scan(path: &CStr, mut visit: impl FnMut(&[u8])) {
    let mut piece = [0_u8; 8192];
    // SAFETY: the path is a C string, the piece is valid for the write, and the descriptor is ours.
    // Where it could not be opened, the other two calls fail and do nothing.
    unsafe {
        let file = libc::open(path.as_ptr(), libc::O_RDONLY | libc::O_CLOEXEC);
        while let length @ 1.. = libc::read(file, piece.as_mut_ptr().cast(), piece.len()) {
            visit(piece.get(..length as usize).unwrap_or_default());
        }
        libc::close(file);
    }
}

/// Calls `visit` with the file, if it can be read.
#[cfg(not(unix))]
pub fn scan(path: &CStr, mut visit: impl FnMut(&[u8])) {
    visit(&std::fs::read(&*path.to_string_lossy()).unwrap_or_default());
}
