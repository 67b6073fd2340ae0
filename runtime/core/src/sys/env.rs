//! Environment variables. An empty one counts as unset.

use std::ffi::{CStr, OsString};

/// Calls `read` with the value, if there is one. On Unix this takes no lock and allocates nothing.
pub fn with<R>(name: &CStr, read: impl FnOnce(&[u8]) -> R) -> Option<R> {
    #[cfg(unix)]
    // SAFETY: `getenv` gives null or a C string. Whoever sets a variable must keep others from
    // reading the environment meanwhile.
    let value = unsafe {
        CStr::from_ptr(std::ptr::NonNull::new(libc::getenv(name.as_ptr()))?.as_ptr()).to_bytes()
    };
    #[cfg(not(unix))]
    let value = &std::env::var_os(name.to_str().ok()?)?.into_encoded_bytes();
    (!value.is_empty()).then(|| read(value))
}

/// Whether it has a value.
pub fn is_set(name: &CStr) -> bool {
    with(name, |_| ()).is_some()
}

/// The value, exactly.
pub fn get(name: &CStr) -> Option<OsString> {
    // SAFETY: `with` gives the whole of an `OsStr`'s bytes.
    with(name, |value| unsafe { OsString::from_encoded_bytes_unchecked(value.to_vec()) })
}

/// The value as text, without the spaces round it.
pub fn text(name: &CStr) -> Option<String> {
    with(name, |value| String::from_utf8_lossy(value.trim_ascii()).into_owned())
}

/// Whether the value says yes or no.
pub fn switch(name: &CStr) -> Option<bool> {
    with(name, |value| !is_no(value))
}

/// Whether this is one of the ways to write no.
pub fn is_no(value: &[u8]) -> bool {
    ["", "0", "off", "no", "false"].iter().any(|no| is_word(value, no))
}

/// Whether the value is `word`, in any letter case and with any spaces round it.
pub fn is_word(value: &[u8], word: &str) -> bool {
    let value = value.trim_ascii();
    value.len() == word.len()
        && value.iter().zip(word.bytes()).all(|(a, b)| a.eq_ignore_ascii_case(&b))
}

/// Whether the program has more rights than whoever set its environment.
pub fn is_privileged() -> bool {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    // SAFETY: the call has no preconditions.
    return unsafe { libc::getauxval(libc::AT_SECURE) } != 0;
    #[cfg(all(unix, not(any(target_os = "linux", target_os = "android"))))]
    // SAFETY: the calls have no preconditions.
    return unsafe { libc::geteuid() != libc::getuid() || libc::getegid() != libc::getgid() };
    #[cfg(not(unix))]
    false
}
