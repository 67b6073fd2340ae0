//! GPU work that has no record or no time, on its way to the table and the trace.

use crate::writer::{json::Json, out::Out};
use gpu_range_trace::{Losses, Table, format};
use std::mem;

#[derive(Default)]
pub(crate) struct LossLog {
    /// What the table has been told so far.
    dropped: u64,
    missing: u64,
    /// What the trace has yet to be told.
    unwritten: Losses,
}

impl LossLog {
    /// A launch is missing while it is `awaited`, so a trace that is cut short still counts it.
    pub(super) fn count(&mut self, mut losses: Losses, awaited: u64, table: &mut Table) {
        self.dropped += losses.dropped;
        let missing = awaited.saturating_sub(self.dropped);
        losses.missing = missing as i64 - mem::replace(&mut self.missing, missing) as i64;
        self.unwritten.add(&losses);
        table.work.add_losses(losses);
    }

    pub(crate) fn write(&mut self, out: &mut Out) {
        let losses = mem::take(&mut self.unwritten);
        if losses == Losses::default() {
            return;
        }
        let text = out.metadata(format::LOST).raw(r#""dropped":"#).integer(losses.dropped);
        text.raw(r#","unfinished":"#).integer(losses.unfinished);
        text.raw(r#","untimed":"#).integer(losses.untimed);
        text.raw(r#","missing":"#).integer(losses.missing);
        losses.cause.iter().for_each(|cause| _ = text.raw(r#","cause":"#).string(cause));
        text.raw("}}");
    }
}
