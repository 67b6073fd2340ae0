//! Messages for the person at the terminal.

use std::{fmt, io::Write};

/// Prints one line on stderr. Unlike `eprintln!`, it cannot panic.
pub(crate) fn notice(message: fmt::Arguments) {
    let line = format!("gpu-range: {}\n", printable(&message.to_string()));
    _ = std::io::stderr().write_all(line.as_bytes());
}

/// Prints a notice the first time that this line runs.
macro_rules! notice_once {
    ($($message:tt)*) => {{
        use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
        static SAID: AtomicBool = AtomicBool::new(false);
        if !SAID.swap(true, Relaxed) {
            $crate::sys::terminal::notice(format_args!($($message)*));
        }
    }};
}
pub(crate) use notice_once;

/// Spells out control characters, which a terminal would obey.
pub(crate) fn printable(text: &str) -> String {
    let mut printable = String::new();
    for c in text.chars() {
        if c.is_control() { printable.extend(c.escape_default()) } else { printable.push(c) }
    }
    printable
}
