//! What a recording says when it holds only some calls.

use crate::layout::shortened;
use std::{fmt, time::Duration};

/// How `GPU_RANGE_WINDOW` picks calls.
///
/// ```
/// use gpu_range::recorder::{Recorder, Rule};
/// let summary = Recorder::in_memory()?.finish()?;
/// assert!(!summary.selections.iter().any(|selection| matches!(selection.rule, Rule::Every(_))));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// One in this many. The table has no others.
    Every(u64),
    /// Those that take longer. Only the trace lacks the others.
    Slow(Duration),
}

/// What a window with `every:` or `slow:` has picked. It displays as lines for under the table.
///
/// ```
/// for selection in gpu_range::recorder::Recorder::in_memory()?.finish()?.selections {
///     println!("{} of {} calls", selection.picked, selection.calls);
/// }
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Selection {
    /// The rule.
    pub rule: Rule,
    /// The filter that says which ranges are its calls.
    pub filter: String,
    /// How many calls there were.
    pub calls: u64,
    /// How many of them were sampled, or slow.
    pub picked: u64,
    /// How many of those the trace has. It lacks slow ones that came in a storm.
    pub written: u64,
    /// How many calls in the trace had more events round them than it takes.
    pub incomplete: u64,
    /// How many events the trace lacks because the disk was slow.
    pub dropped: u64,
    /// Whether the table was made from the trace.
    pub is_of_trace: bool,
}

impl Selection {
    #[doc(hidden)]
    pub fn new(rule: Rule, filter: String) -> Self {
        let (calls, picked, written, incomplete, dropped, is_of_trace) = Default::default();
        Self { rule, filter, calls, picked, written, incomplete, dropped, is_of_trace }
    }

    pub(crate) fn is_like(&self, other: &Self) -> bool {
        (self.rule, &self.filter) == (other.rule, &other.filter)
    }

    /// With each count combined with the other's.
    pub(crate) fn with(&self, other: &Self, combine: fn(u64, u64) -> u64) -> Self {
        Self {
            calls: combine(self.calls, other.calls),
            picked: combine(self.picked, other.picked),
            written: combine(self.written, other.written),
            incomplete: combine(self.incomplete, other.incomplete),
            dropped: combine(self.dropped, other.dropped),
            ..self.clone()
        }
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { calls, picked, written, incomplete, dropped, .. } = *self;
        let count = format!("{picked} of {calls} calls of `{}`", shortened(&self.filter));
        match self.rule {
            Rule::Every(every) => writeln!(
                f,
                "Sampled, one in {every}: the table has {count}, and what ran meanwhile."
            )?,
            Rule::Slow(limit) => {
                let scope = match self.is_of_trace {
                    true => "This trace holds a selection, and the table covers only that",
                    false => "The table covers every call",
                };
                writeln!(f, "{scope}: {count} took over {limit:?}.")?
            }
        }
        if written < picked {
            writeln!(f, "They came too fast, so the trace has {written} of them.")?;
        }
        if incomplete != 0 {
            writeln!(
                f,
                "Calls in the trace that lack their shortest or earliest events: {incomplete}."
            )?;
        }
        if dropped != 0 {
            writeln!(f, "Events that the trace lacks, since the disk was slow: {dropped}.")?;
        }
        Ok(())
    }
}
