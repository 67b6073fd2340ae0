//! Reads files with little code, for the outputs that every program carries.

use std::{ffi::OsStr, fs::File, io::Read, mem};

/// Calls `visit` with each piece of the file, as far as it can be read.
pub fn scan(path: &OsStr, mut visit: impl FnMut(&[u8])) {
    // The system's errors own no memory, and the code to drop one would add a kilobyte.
    let Ok(mut file) = File::open(path).map_err(mem::forget) else { return };
    let mut piece = [0; 8192];
    while let Ok(length @ 1..) = file.read(&mut piece).map_err(mem::forget) {
        visit(piece.get(..length).unwrap_or_default());
    }
}
