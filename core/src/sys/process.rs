//! The calling process as the operating system knows it.

/// Whether it was forked and has not called `exec`, even if that was before any hook was in place.
/// Only Linux can tell.
pub fn is_forked() -> bool {
    const FORKED_WITHOUT_EXEC: u32 = 0x40;
    // The flags are the seventh field after the name, which may itself hold anything.
    let stat = std::fs::read("/proc/self/stat").unwrap_or_default();
    let stat = String::from_utf8_lossy(&stat);
    let flags =
        stat.rsplit(')').next().and_then(|rest| rest.split(' ').nth(7)?.parse::<u32>().ok());
    flags.is_some_and(|flags| flags & FORKED_WITHOUT_EXEC != 0)
}
