//! Environment variables. An empty one counts as unset.

use crate::text::{self, keep_bytes};
use std::ffi::{CStr, OsStr};

/// Whether there is a value, and `test` accepts it. On Unix this takes no lock and allocates nothing.
#[inline]
pub fn test(name: &CStr, test: impl FnOnce(&[u8]) -> bool) -> bool {
    #[cfg(unix)]
    #[inline(never)]
    fn value<'a>(name: &CStr) -> &'a [u8] {
        // SAFETY: `getenv` gives null or a C string. Whoever sets a variable must keep others
        // from reading the environment meanwhile.
        unsafe {
            let value = libc::getenv(name.as_ptr());
            if value.is_null() { &[] } else { CStr::from_ptr(value).to_bytes() }
        }
    }
    #[cfg(not(unix))]
    let value = |name: &CStr| {
        std::env::var_os(&*name.to_string_lossy()).unwrap_or_default().into_encoded_bytes()
    };
    let value: &[u8] = &value(name)[0..];
    !value.is_empty() && test(value)
}

/// Whether it has a value.
#[inline]
pub fn is_set(name: &CStr) -> bool {
    test(name, |_| true)
}

/// Whether its value is `word`, in any letter case and with any spaces round it.
#[inline(never)]
pub fn is(name: &CStr, word: &str) -> bool {
    test(name, |value| is_word(value, word))
}

/// Whether the value says yes or no.
#[inline(never)]
pub fn switch(name: &CStr) -> Option<bool> {
    is_set(name).then(|| !["", "0", "off", "no", "false"].iter().any(|no| is(name, no)))
}

/// The value, exactly. The copy is kept for the rest of the run.
#[inline(never)]
pub fn get(name: &CStr) -> Option<&'static OsStr> {
    let mut copy = &[][..];
    let is_set = test(name, |value| {
        copy = keep_bytes(value);
        true
    });
    // SAFETY: these are the whole of an `OsStr`'s bytes.
    is_set.then(|| unsafe { OsStr::from_encoded_bytes_unchecked(copy) })
}

/// The same as text, without the spaces round it. It ends at any byte that is no UTF-8.
#[inline(never)]
pub fn text(name: &CStr) -> Option<&'static str> {
    Some(text::trim(get(name)?.as_encoded_bytes().utf8_chunks().next()?.valid()))
}

/// Whether the value is the lower-case `word`, in any letter case and with any spaces round it.
#[inline(never)]
pub fn is_word(value: &[u8], word: &str) -> bool {
    let value = value.trim_ascii();
    value.len() == word.len()
        && value.iter().zip(word.bytes()).all(|(a, b)| a.to_ascii_lowercase() == b)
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
