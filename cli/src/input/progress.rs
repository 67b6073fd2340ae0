//! Says on stderr how far a long read has come.

use gpu_range_core::sys::terminal::{Printable, notice, print};
use std::{
    io::{self, IsTerminal, Read},
    path::Path,
    time::{Duration, Instant},
};

const QUIET_AT_FIRST: Duration = Duration::from_millis(500);
const CLEAR_LINE: &str = "\r\x1b[K";

pub struct Progress<R> {
    source: R,
    name: String,
    done: u64,
    /// Zero for a pipe.
    length: u64,
    next: Instant,
    is_on_screen: bool,
}

impl<R> Progress<R> {
    pub fn new(source: R, path: &Path, length: u64) -> Self {
        let (name, next) = (path.display().to_string(), Instant::now() + QUIET_AT_FIRST);
        Self { source, name, done: 0, length, next, is_on_screen: false }
    }

    fn show(&mut self) {
        let share = (self.done * 100).checked_div(self.length);
        let share = share.map(|share| format!(", {}%", share.min(100))).unwrap_or_default();
        let message = format!("reading {}: {} MB{share}", self.name, self.done / 1_000_000);
        self.is_on_screen = io::stderr().is_terminal();
        if self.is_on_screen {
            print(&format!("{CLEAR_LINE}{}", Printable(&message)));
        } else {
            notice(format_args!("{message}"));
        }
        // A log keeps every line.
        let pause = Duration::from_millis(if self.is_on_screen { 100 } else { 5000 });
        self.next = Instant::now() + pause;
    }
}

impl<R: Read> Read for Progress<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.done += length as u64;
        if length != 0 && Instant::now() >= self.next {
            self.show();
        }
        Ok(length)
    }
}

impl<R> Drop for Progress<R> {
    fn drop(&mut self) {
        if self.is_on_screen {
            print(CLEAR_LINE);
        }
    }
}
