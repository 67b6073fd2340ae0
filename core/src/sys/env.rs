//! Environment variables. An empty one counts as unset.
//!
//! Safe code may set a variable at any time, so nothing here calls `getenv`.

use super::inherited_env;
use std::ffi::OsString;

/// The value, exactly.
pub fn get(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// The value as text, without the spaces round it.
pub fn text(name: &str) -> Option<String> {
    Some(String::from_utf8_lossy(get(name)?.as_encoded_bytes().trim_ascii()).into_owned())
}

/// Whether there is a value, and `test` accepts it. With glibc this takes no lock and allocates
/// nothing until the program changes its environment. After that it copies a value that it finds.
pub fn test(name: &str, test: impl FnOnce(&[u8]) -> bool) -> bool {
    let copy;
    let value = if inherited_env::is_unchanged() {
        inherited_env::value(name)
    } else {
        copy = get(name);
        copy.as_ref().map(|value| value.as_encoded_bytes())
    };
    value.is_some_and(test)
}

/// The same for a variable that most processes inherit and none changes. It never copies that value.
pub fn test_inherited(name: &str, test: impl FnOnce(&[u8]) -> bool) -> bool {
    match inherited_env::value(name) {
        Some(value) => test(value),
        None => self::test(name, test),
    }
}

/// Whether it has a value.
pub fn is_set(name: &str) -> bool {
    test(name, |_| true)
}

/// Whether its value is `word`, in any letter case and with any spaces round it.
pub fn is(name: &str, word: &str) -> bool {
    test(name, |value| value.trim_ascii().eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether the value says yes or no.
pub fn switch(name: &str) -> Option<bool> {
    is_set(name).then(|| !["", "0", "off", "no", "false"].iter().any(|no| is(name, no)))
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
