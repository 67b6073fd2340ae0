//! `--flame`.

use anyhow::{Context, Result, ensure};
use gpu_range_core::sys::terminal::Printable;
use gpu_range_trace::{Kind, Tree, layout::titles};
use inferno::flamegraph::{self, Options};
use std::{fs, path::Path};

/// What lies deeper is part of the range at this depth.
const DEPTH_LIMIT: usize = 128;

/// A label as one frame of a folded stack, in which some text has a meaning: `;` parts frames, a
/// last number is a count, `# ` starts a comment, and `_[k]` picks a colour.
fn frame(label: &str) -> String {
    const SPACE: &str = "\u{a0}";
    let mut frame = Printable(label)
        .to_string()
        .replace(';', "\u{37e}")
        .replace("# ", "#\u{a0}")
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    let ends_in_number =
        |at: &usize| frame[at + 1..].chars().all(|c| c.is_ascii_digit() || c == '.');
    if let Some(at) = frame.rfind(' ').filter(ends_in_number) {
        frame.replace_range(at..=at, SPACE);
    }
    frame.replace("_[", "_\u{200b}[")
}

/// `note` goes under the title.
pub fn write(tree: &Tree, is_gpu: bool, note: &str, path: &Path) -> Result<()> {
    let frames: Vec<_> = titles(&tree.keys).iter().map(|title| frame(title)).collect();
    let (mut lines, mut stack) = (Vec::new(), Vec::new());
    // A start/end range's time is latency, not work.
    for branch in tree.branches.iter().filter(|branch| tree.keys[branch.row].kind == Kind::PushPop)
    {
        if branch.depth < DEPTH_LIMIT {
            stack.truncate(branch.depth);
            stack.push(&*frames[branch.row]);
        }
        let time = if is_gpu {
            branch.work.unwrap_or_default().self_time
        } else {
            branch.self_time + branch.unseen
        };
        lines.extend((!time.is_zero()).then(|| format!("{} {}", stack.join(";"), time.as_nanos())));
    }
    let what = if is_gpu { "GPU" } else { "Host" };
    ensure!(
        !lines.is_empty(),
        "the trace has no {} to draw",
        if is_gpu { "kernel" } else { "push/pop range" }
    );
    let (mut options, mut picture) = (Options::default(), Vec::new());
    (options.title, options.count_name) = (format!("{what} time by range"), "ns".into());
    (options.subtitle, options.name_type) =
        ((!note.is_empty()).then(|| note.into()), "Range:".into());
    options.deterministic = true;
    flamegraph::from_lines(&mut options, lines.iter().map(String::as_str), &mut picture)?;
    fs::write(path, picture).with_context(|| format!("cannot write {}", path.display()))
}
