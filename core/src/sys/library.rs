//! Shared libraries, which stay loaded for good.

use std::{
    ffi::{CStr, OsStr, c_void},
    ptr::NonNull,
};

/// A library that has been loaded.
pub struct Library(platform::Handle);

impl Library {
    /// Loads a vendor's library, or one that the user asked for. The error is the loader's.
    #[inline]
    pub fn open(name: impl AsRef<OsStr>) -> Result<Self, String> {
        platform::open(name.as_ref()).map(Self)
    }

    /// Looks a function up.
    ///
    /// # Safety
    /// `F` must be the function pointer type of the symbol.
    pub unsafe fn function<F: Copy>(&self, name: &CStr) -> Option<F> {
        const { assert!(size_of::<F>() == size_of::<*mut c_void>()) };
        let address = NonNull::new(platform::address(&self.0, name))?;
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        Some(unsafe { std::mem::transmute_copy(&address) })
    }
}

// `libloading` would add 18 KiB to every program.
#[cfg(unix)]
mod platform {
    use super::{CStr, OsStr, c_void};
    use std::ffi::CString;

    pub(super) type Handle = *mut c_void;

    pub(super) fn open(name: &OsStr) -> Result<Handle, String> {
        // glibc would load it all the same, beside a second C library, and crash.
        if address(&libc::RTLD_DEFAULT, c"dlopen").is_null() {
            return Err("a statically linked program cannot load a library".into());
        }
        let name = CString::new(name.as_encoded_bytes()).map_err(|_| "the path holds a NUL")?;
        // SAFETY: the name is a C string, and `dlerror` gives null or another.
        unsafe {
            let handle = libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_LOCAL);
            if !handle.is_null() {
                return Ok(handle);
            }
            let error = libc::dlerror();
            let error = if error.is_null() { c"the loader refused" } else { CStr::from_ptr(error) };
            Err(error.to_string_lossy().into_owned())
        }
    }

    pub(super) fn address(library: &Handle, name: &CStr) -> *mut c_void {
        // SAFETY: the handle is the loader's, and the name is a C string.
        unsafe { libc::dlsym(*library, name.as_ptr()) }
    }
}

#[cfg(windows)]
mod platform {
    use super::{CStr, OsStr, c_void};
    use std::{error::Error, mem::ManuallyDrop, ptr};

    pub(super) type Handle = ManuallyDrop<libloading::Library>;

    pub(super) fn open(name: &OsStr) -> Result<Handle, String> {
        // SAFETY: this is a vendor's library, or one that the user asked to have loaded.
        let library = unsafe { libloading::Library::new(name) };
        library.map(ManuallyDrop::new).map_err(|error| error.source().unwrap_or(&error).to_string())
    }

    pub(super) fn address(library: &Handle, name: &CStr) -> *mut c_void {
        // SAFETY: the address is only copied.
        unsafe { library.get::<*mut c_void>(name) }.map_or(ptr::null_mut(), |symbol| *symbol)
    }
}

#[cfg(not(any(unix, windows)))]
mod platform {
    use super::{CStr, OsStr, c_void};

    pub(super) enum Handle {}

    pub(super) fn open(_: &OsStr) -> Result<Handle, String> {
        Err("this platform has no shared libraries".into())
    }

    pub(super) fn address(library: &Handle, _: &CStr) -> *mut c_void {
        match *library {}
    }
}

/// The path of a loaded library whose path contains `part`. Unlike a `dlopen` that finds
/// nothing, this searches no folder.
#[cfg(target_os = "linux")]
pub fn loaded_path(part: &str) -> Option<String> {
    use std::ffi::c_int;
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
            let path = unsafe { CStr::from_ptr(path) };
            *found =
                crate::text::contains(path.to_bytes(), part).then(|| path.to_string_lossy().into());
        }
        c_int::from(found.is_some())
    }

    let mut search: Search = (part, None);
    // SAFETY: `visit` has the expected signature, and `search` outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
    search.1
}

/// The path of a loaded library, which only Linux is asked for.
#[cfg(not(target_os = "linux"))]
pub fn loaded_path(_: &str) -> Option<String> {
    None
}

/// Whether this code is part of the program itself, and not of a library that it loads.
#[cfg(target_os = "linux")]
pub fn is_in_program() -> bool {
    let base = |address: usize| {
        // SAFETY: zeros are a valid `Dl_info`, and the address is only compared.
        unsafe {
            let mut found: libc::Dl_info = std::mem::zeroed();
            (libc::dladdr(address as *const c_void, &mut found) != 0).then_some(found.dli_fbase)
        }
    };
    // SAFETY: the call has no preconditions.
    let entry = unsafe { libc::getauxval(libc::AT_ENTRY) };
    base(entry as usize) == base(is_in_program as *const () as usize)
}
