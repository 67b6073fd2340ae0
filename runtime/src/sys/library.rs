//! Shared libraries, which stay loaded for good.

use std::ffi::OsStr;

pub(crate) struct Library(#[cfg(any(unix, windows))] std::mem::ManuallyDrop<libloading::Library>);

#[cfg(any(unix, windows))]
impl Library {
    pub(crate) fn open(name: impl AsRef<OsStr>) -> Result<Self, String> {
        use std::error::Error;
        // SAFETY: this is a vendor's library, or one that the user asked to have loaded.
        match unsafe { libloading::Library::new(name.as_ref()) } {
            Ok(library) => Ok(Self(std::mem::ManuallyDrop::new(library))),
            Err(error) => Err(error.source().unwrap_or(&error).to_string()),
        }
    }

    /// # Safety
    /// `F` must be the function pointer type of the symbol.
    pub(crate) unsafe fn function<F: Copy>(&self, name: &str) -> Option<F> {
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        unsafe { self.0.get::<F>(name) }.ok().map(|symbol| *symbol)
    }
}

#[cfg(not(any(unix, windows)))]
impl Library {
    pub(crate) fn open(_: impl AsRef<OsStr>) -> Result<Self, String> {
        Err("this platform has no shared libraries".into())
    }

    /// # Safety
    /// As on other platforms.
    pub(crate) unsafe fn function<F: Copy>(&self, _: &str) -> Option<F> {
        None
    }
}

/// The path of a loaded library whose path contains `part`. Unlike a `dlopen` that finds
/// nothing, this searches no folder.
#[cfg(target_os = "linux")]
pub(crate) fn loaded_path(part: &str) -> Option<String> {
    use std::ffi::{CStr, c_int, c_void};
    type Search<'a> = (&'a str, Option<String>);

    unsafe extern "C" fn visit(
        info: *mut libc::dl_phdr_info,
        _: usize,
        data: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid entry, and `data` is the `Search` below.
        let (path, (part, found)) = unsafe { ((*info).dlpi_name, &mut *data.cast::<Search>()) };
        if !path.is_null() {
            // SAFETY: an entry's name is a C string.
            let path = unsafe { CStr::from_ptr(path) }.to_string_lossy();
            *found = path.contains(*part).then(|| path.into_owned());
        }
        c_int::from(found.is_some())
    }

    let mut search: Search = (part, None);
    // SAFETY: `visit` has the expected signature, and `search` outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
    search.1
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn loaded_path(_: &str) -> Option<String> {
    None
}
