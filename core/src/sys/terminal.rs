//! Messages for the person at the terminal.

use crate::text::Text;
use std::fmt::{self, Display, Write};

/// Prints one line on stderr, in which control characters are spelt out.
#[cold]
pub fn notice(message: fmt::Arguments) {
    let line =
        Text::format(format_args!("gpu-range: {}\n", Printable(Text::format(message).as_str())));
    print(line.as_str());
    if !line.as_str().ends_with('\n') {
        print("\n");
    }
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
    #[cfg(unix)]
    super::errno::keeping_errno(|| {
        let mut rest = text.as_bytes();
        // SAFETY: the bytes are valid for the read.
        while let written @ 1.. = unsafe { libc::write(2, rest.as_ptr().cast(), rest.len()) } {
            rest = rest.get(written as usize..).unwrap_or_default();
            if rest.is_empty() {
                break;
            }
        }
    });
    #[cfg(windows)]
    if let Ok(own) =
        std::os::windows::io::AsHandle::as_handle(&std::io::stderr()).try_clone_to_owned()
    {
        _ = std::io::Write::write_all(&mut std::fs::File::from(own), text.as_bytes());
    }
    #[cfg(not(any(unix, windows)))]
    let _ = text;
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
