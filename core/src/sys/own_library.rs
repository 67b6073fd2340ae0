//! Keeps the library that holds this code loaded: tools, threads and hooks point into it.

#[cfg(any(unix, windows))]
use std::ffi::c_void;

#[cfg(unix)]
pub(crate) fn pin() {
    // SAFETY: zeros are a valid `Dl_info`, and `dladdr` fills in a C string. The handle is
    // never closed, so the program's `dlclose` is not the last.
    unsafe {
        let mut own: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(pin as *const c_void, &mut own) != 0 {
            libc::dlopen(own.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            // The program itself is not found by that name.
            libc::dlerror();
        }
    }
}

#[cfg(windows)]
pub(crate) fn pin() {
    const PIN_BY_ADDRESS: u32 = 1 | 4;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleExW(flags: u32, address: *const c_void, module: &mut usize) -> i32;
    }
    // SAFETY: with these flags, the address is only compared.
    unsafe { GetModuleHandleExW(PIN_BY_ADDRESS, pin as *const c_void, &mut 0) };
}

#[cfg(not(any(unix, windows)))]
pub(crate) fn pin() {}
