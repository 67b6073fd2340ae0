//! Part of a file as memory. What is stored there outlasts `_exit`, and takes no system call.

use std::{fs::File, io, ops::Range};

pub(super) struct Mapping {
    address: *mut u8,
    range: Range<u64>,
}

// SAFETY: it owns its memory, which no thread is tied to.
unsafe impl Send for Mapping {}

impl Mapping {
    /// The file must reach to the end of `range`.
    #[cfg(unix)]
    pub(super) fn new(file: &File, range: Range<u64>) -> io::Result<Self> {
        use std::os::fd::AsRawFd;
        const LARGEST_PAGE: u64 = 1 << 16;
        let range = range.start / LARGEST_PAGE * LARGEST_PAGE..range.end;
        let (length, access) = (range.end - range.start, libc::PROT_READ | libc::PROT_WRITE);
        let (anywhere, offset) = (std::ptr::null_mut(), range.start as libc::off_t);
        // SAFETY: a new mapping disturbs no other memory.
        match unsafe {
            libc::mmap(
                anywhere,
                length as usize,
                access,
                libc::MAP_SHARED,
                file.as_raw_fd(),
                offset,
            )
        } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            address => Ok(Self { address: address.cast(), range }),
        }
    }

    #[cfg(not(unix))]
    pub(super) fn new(_: &File, _: Range<u64>) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Says whether the bytes fall within it, and so were stored.
    #[inline]
    pub(super) fn store(&mut self, offset: u64, bytes: &[u8]) -> bool {
        let fits = self.range.start <= offset && offset + bytes.len() as u64 <= self.range.end;
        if fits {
            // SAFETY: the bytes fall within the mapping, to which no reference exists.
            unsafe {
                let place = self.address.add((offset - self.range.start) as usize);
                place.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            }
        }
        fits
    }
}

#[cfg(unix)]
impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the whole of the mapping, which is not used again.
        unsafe { libc::munmap(self.address.cast(), (self.range.end - self.range.start) as usize) };
    }
}
