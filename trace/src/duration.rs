//! Times as people type them, in a window or for the command.

use std::time::Duration;

/// A number and a unit, which is seconds by default. `None` for no text.
pub fn parse_time(text: &str) -> Result<Option<Duration>, &'static str> {
    const ADVICE: &str = "write a time as a number with `us`, `ms`, `s`, `m` or `h`";
    if text.trim().is_empty() {
        return Ok(None);
    }
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let seconds = match &*unit.trim().to_ascii_lowercase() {
        "ns" => 1e-9,
        "us" | "µs" => 1e-6,
        "ms" => 1e-3,
        "" | "s" | "sec" => 1.0,
        "m" | "min" => 60.0,
        "h" => 3600.0,
        _ => return Err(ADVICE),
    };
    // `5...7` would else end at 0.7.
    let number = Some(number).filter(|number| !number.starts_with('.')).ok_or(ADVICE)?;
    let number: f64 = number.trim().parse().map_err(|_| ADVICE)?;
    Duration::try_from_secs_f64(number * seconds).map(Some).map_err(|_| ADVICE)
}
