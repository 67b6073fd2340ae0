//! The calling process as the operating system knows it.

use super::file;

/// Whether it was forked and has not called `exec`, even if that was before any hook was in place.
/// Only Linux can tell.
#[inline]
pub fn is_forked() -> bool {
    const FORKED_WITHOUT_EXEC: u32 = 0x40;
    // The flags are the seventh field after the name, which may itself hold anything.
    let (mut field, mut flags) = (0, 0_u32);
    file::scan(c"/proc/self/stat", |piece| {
        for byte in piece {
            match byte {
                b')' => (field, flags) = (0, 0),
                b' ' => field += 1,
                _ if field == 7 => {
                    flags = flags.wrapping_mul(10).wrapping_add(u32::from(byte & 0xf))
                }
                _ => {}
            }
        }
    });
    flags & FORKED_WITHOUT_EXEC != 0
}
