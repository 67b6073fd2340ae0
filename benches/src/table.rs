//! How a row is printed.

/// Three significant digits.
pub fn figure(value: f64) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 3.0) as usize;
    format!("{value:.decimals$}")
}

pub fn print_row(
    setting: &str,
    what: &str,
    ours: f64,
    unit: &str,
    peer: &str,
    theirs: f64,
    means: &str,
) {
    let [ratio, ours, theirs] = [theirs / ours, ours, theirs].map(figure);
    println!(
        "| {setting} | {what} | {ours} {unit} | {peer} | {theirs} {unit} | {ratio}x | {means} |"
    );
}

#[allow(dead_code, reason = "not every benchmark uses it")]
pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
