//! `--watch`.

use crate::input;
use anyhow::{Result, ensure};
use std::{
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant, SystemTime},
};

const INTERVAL: Duration = Duration::from_secs(1);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

/// Each file's size and time.
fn state(traces: &[PathBuf]) -> Vec<Option<(u64, SystemTime)>> {
    let files = traces.iter().flat_map(|path| input::files(path).unwrap_or_default());
    files
        .map(|file| file.metadata().and_then(|file| Ok((file.len(), file.modified()?))).ok())
        .collect()
}

/// Prints a new report whenever the traces have changed. It ends only if nobody reads on.
pub fn run(traces: &[PathBuf], report: impl Fn() -> Result<String>) -> Result<()> {
    ensure!(
        traces.iter().all(|path| path != Path::new("-")),
        "--watch cannot read standard input again"
    );
    let mut shown = None;
    loop {
        let (now, start) = (Some(state(traces)), Instant::now());
        if now != shown {
            // The program may be yet to write what is asked for.
            let text = report().unwrap_or_else(|error| {
                format!("{}\n", gpu_range_core::sys::terminal::Printable(&format!("{error:#}")))
            });
            let opening = if io::stdout().is_terminal() {
                CLEAR_SCREEN
            } else if shown.is_some() {
                "\n"
            } else {
                ""
            };
            if write!(io::stdout(), "{opening}{text}").is_err() {
                return Ok(());
            }
            shown = now;
        }
        // A long trace must leave the processor to the program too.
        thread::sleep(start.elapsed().max(INTERVAL));
    }
}
