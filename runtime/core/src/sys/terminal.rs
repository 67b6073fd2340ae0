//! Messages for the person at the terminal.

use std::fmt::{self, Display, Write};

/// Prints one line on stderr, in which control characters are spelt out.
#[cold]
pub fn notice(message: fmt::Arguments) {
    print(&format!("gpu-range: {}\n", Printable(&fmt::format(message))));
}

/// Prints a notice the first time that this line runs.
#[macro_export]
macro_rules! notice_once {
    ($($message:tt)*) => {{
        use ::std::sync::atomic::{AtomicBool, Ordering::Relaxed};
        static SAID: AtomicBool = AtomicBool::new(false);
        if !SAID.swap(true, Relaxed) {
            $crate::sys::terminal::notice(format_args!($($message)*));
        }
    }};
}

/// Writes to stderr. It cannot panic, and does not wait for a lock that the program may hold.
pub fn print(text: &str) {
    use std::{fs::File, io::Write, mem::ManuallyDrop};
    #[cfg(unix)]
    // SAFETY: the descriptor is only written to, as std does, and is not closed.
    let stderr = Some(unsafe { <File as std::os::fd::FromRawFd>::from_raw_fd(2) });
    #[cfg(windows)]
    let stderr = std::os::windows::io::AsHandle::as_handle(&std::io::stderr())
        .try_clone_to_owned()
        .ok()
        .map(File::from);
    #[cfg(not(any(unix, windows)))]
    let stderr = None::<File>;
    let mut stderr = ManuallyDrop::new(stderr);
    super::errno::keeping_errno(|| _ = stderr.as_mut().map(|file| file.write_all(text.as_bytes())));
    #[cfg(windows)]
    drop(stderr.take());
}

/// Displays text with its control characters spelt out, since a terminal would obey them.
pub struct Printable<'a>(pub &'a str);

impl Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '\t' => f.write_str("\\t"),
            '\n' => f.write_str("\\n"),
            '\r' => f.write_str("\\r"),
            ..' ' | '\x7f'..='\u{9f}' => write!(f, "\\u{{{:x}}}", c as usize),
            _ => f.write_char(c),
        })
    }
}
