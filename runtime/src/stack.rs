//! Push/pop ranges. A frame remembers who took the push, so a pop asks neither gate nor filter.

use crate::{
    Value,
    control::gate,
    event::hit::Hit,
    outputs::{Output, each_output, nvtx},
    site::Site,
    sys::{SavedErrno, keeping_errno, terminal::notice_once},
    thread::{self, Thread},
};

#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub(crate) site: &'static Site,
    pub(crate) nvtx: nvtx::Pushed,
    /// The outputs that are owed a pop.
    pub(crate) outputs: u8,
    /// It has ended, but a range opened after it has not.
    is_overdue: bool,
}

/// In place of one output's bit: any set of outputs.
pub(crate) const ANY: u8 = 0xff;

/// An open range: its depth, counted from 1, above the bits of the outputs that took it. Zero is
/// a range that nothing recorded.
pub(crate) type Token = usize;

/// Pushes to the `wanted` outputs. Where that is only the output `ONLY`, the rest compiles away.
#[inline(always)]
pub(crate) fn push<const ONLY: u8>(hit: &Hit, wanted: u8) -> Token {
    let Some(mut thread) = thread::enter() else { return 0 };
    let Thread { frames, outputs, .. } = &mut *thread;
    let wanted = if ONLY == ANY { wanted } else { ONLY };
    // The outputs fill the frame where it lies: copying it afterwards stalls the processor.
    let depth = frames.len() + 1;
    frames.push(Frame {
        site: hit.site,
        nvtx: nvtx::Pushed::Live,
        outputs: wanted,
        is_overdue: false,
    });
    let (frame, mut owed) = (&mut frames[depth - 1], wanted);
    if wanted != gate::NVTX || !outputs.nvtx.stamp(hit, frame) {
        // What only reads the clock makes no call, and so leaves `errno` alone.
        let _errno = (wanted != gate::RECORDER).then(SavedErrno::new);
        each_output!(outputs, wanted, |output| {
            let is_owed = if ONLY == ANY {
                output.push_out_of_line(hit, frame)
            } else {
                output.push(hit, frame)
            };
            if !is_owed {
                owed &= !output.bit();
            }
        });
        frame.outputs = owed;
    }
    depth << 8 | usize::from(owed)
}

#[inline(always)]
pub(crate) fn pop<const ONLY: u8>(token: Token, returned: Option<&Value>) {
    let Some(mut thread) = thread::enter() else { return };
    let (Thread { frames, outputs, has_overdue, .. }, depth) = (&mut *thread, token >> 8);
    let Some(frame) =
        frames.last().filter(|frame| frames.len() == depth && frame.outputs == token as u8)
    else {
        return pop_out_of_order(&mut thread, depth);
    };
    let owed = if ONLY == ANY { frame.outputs } else { ONLY };
    if owed != gate::NVTX || !outputs.nvtx.unstamp(frame) {
        let _errno = (owed != gate::RECORDER).then(SavedErrno::new);
        each_output!(outputs, owed, |output| {
            if ONLY == ANY {
                output.pop_out_of_line(frame, returned)
            } else {
                output.pop(frame, returned)
            }
        });
    }
    frames.truncate(depth - 1);
    if *has_overdue {
        settle(&mut thread);
    }
}

/// Profilers can only pop their innermost range. Popping now would end the wrong one, so this
/// range stays open there until those that it contains have ended.
#[cold]
fn pop_out_of_order(thread: &mut Thread, depth: usize) {
    let Some(frame) = thread.frames.get_mut(depth - 1) else { return };
    frame.is_overdue = true;
    let site = frame.site;
    keeping_errno(|| {
        let Some(inner) = thread.frames.last().map(|frame| frame.site) else { return };
        thread.outputs.observers.misnested(site, inner);
        settle(thread);
        if thread.frames.get(depth - 1).is_some_and(|frame| frame.outputs != 0) {
            notice_once!(
                "range {site:?} ended while {inner:?} was open inside it, and is shown until that \
                 one ends; use a start/end range for work that overlaps"
            );
        }
    });
}

/// Pops the overdue ranges wherever nothing is open above them any more.
#[cold]
fn settle(thread: &mut Thread) {
    let _errno = SavedErrno::new();
    for index in (0..thread.frames.len()).rev() {
        let (below, above) = thread.frames.split_at_mut(index + 1);
        let frame = &mut below[index];
        let owed = if frame.is_overdue { frame.outputs } else { 0 };
        each_output!(thread.outputs, owed, |output| {
            let bit = output.bit();
            if !above.iter().any(|a| a.outputs & bit != 0 && output.share_a_stack(frame, a)) {
                output.pop_out_of_line(frame, None);
                frame.outputs &= !bit;
            }
        });
        if frame.is_overdue && above.is_empty() {
            thread.frames.pop();
        }
    }
    thread.has_overdue = thread.frames.iter().any(|frame| frame.is_overdue);
}

pub(crate) fn close_all(thread: &mut Thread) {
    thread.frames.iter_mut().for_each(|frame| frame.is_overdue = true);
    settle(thread);
}
