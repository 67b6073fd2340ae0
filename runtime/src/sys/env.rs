//! Environment variables.

use std::ffi::OsString;

/// The value, unless it is empty.
pub(crate) fn get(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

pub(crate) fn text(name: &str) -> Option<String> {
    get(name).map(|value| value.to_string_lossy().trim().to_owned())
}

pub(crate) fn switch(name: &str) -> Option<bool> {
    text(name).map(|value| !is_no(&value))
}

pub(crate) fn is_no(value: &str) -> bool {
    ["", "0", "off", "no", "false"].iter().any(|no| value.eq_ignore_ascii_case(no))
}

/// Whether the program has more rights than whoever set its environment.
pub(crate) fn is_privileged() -> bool {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    // SAFETY: the call has no preconditions.
    return unsafe { libc::getauxval(libc::AT_SECURE) } != 0;
    #[cfg(all(unix, not(any(target_os = "linux", target_os = "android"))))]
    // SAFETY: the calls have no preconditions.
    return unsafe { libc::geteuid() != libc::getuid() || libc::getegid() != libc::getgid() };
    #[cfg(not(unix))]
    false
}
