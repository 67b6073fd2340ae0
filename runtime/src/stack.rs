//! Push/pop ranges. A frame remembers who took the push, so a pop asks neither gate nor filter.

use crate::{
    Value,
    control::gate,
    event::hit::Hit,
    outputs::{Output, each_output, nvtx},
    site::Site,
    sys::{SavedErrno, terminal::notice_once},
    thread::{self, Thread},
};

#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub(crate) site: &'static Site,
    pub(crate) nvtx: nvtx::Pushed,
    /// Tells it from the thread's other frames. Its low byte is zero.
    serial: usize,
    /// The outputs that are owed a pop.
    pub(crate) outputs: u8,
    /// It has ended, but a range opened after it has not.
    is_overdue: bool,
}

/// How many ranges may wait for the ones inside them.
const OVERDUE_LIMIT: usize = 64;

/// In place of one output's bit: any set of outputs.
pub(crate) const ANY: u8 = 0xff;

/// An open range: its frame's serial, and in the low byte the outputs that took it. Zero is a
/// range that nothing recorded.
pub(crate) type Token = usize;

/// Pushes to the `wanted` outputs. Where that is only the output `ONLY`, the rest compiles away.
#[inline(always)]
pub(crate) fn push<const ONLY: u8>(hit: &Hit, wanted: u8) -> Token {
    let Some(mut thread) = thread::enter() else { return 0 };
    let Thread { frames, outputs, serial, .. } = &mut *thread;
    *serial = serial.wrapping_add(0x100).max(0x100);
    let wanted = if ONLY == ANY { wanted } else { ONLY };
    // The outputs fill the frame where it lies: copying it afterwards stalls the processor.
    let index = frames.len();
    frames.push(Frame {
        site: hit.site,
        serial: *serial,
        nvtx: nvtx::Pushed::Live,
        outputs: wanted,
        is_overdue: false,
    });
    let (frame, mut owed) = (&mut frames[index], wanted);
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
    *serial | usize::from(owed)
}

#[inline(always)]
pub(crate) fn pop<const ONLY: u8>(token: Token, returned: Option<&Value>) {
    let Some(mut thread) = thread::enter() else { return };
    let Thread { frames, outputs, has_overdue, .. } = &mut *thread;
    let Some(frame) =
        frames.last().filter(|frame| frame.serial | usize::from(frame.outputs) == token)
    else {
        return pop_out_of_order(&mut thread, token & !0xff);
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
    frames.pop();
    if *has_overdue {
        settle(&mut thread);
    }
}

/// Profilers can only pop their innermost range. Popping now would end the wrong one, so this
/// range stays open there until those that it contains have ended.
#[cold]
fn pop_out_of_order(thread: &mut Thread, serial: usize) {
    let _errno = SavedErrno::new();
    let Some(index) = thread.frames.iter().rposition(|frame| frame.serial == serial) else {
        return;
    };
    thread.frames[index].is_overdue = true;
    let site = thread.frames[index].site;
    let inner =
        thread.frames[index..].iter().rfind(|frame| !frame.is_overdue).map(|frame| frame.site);
    inner.into_iter().for_each(|inner| thread.outputs.observers.misnested(site, inner));
    settle(thread);
    if let Some(inner) = inner
        && thread.frames.get(index).is_some_and(|frame| frame.serial == serial)
    {
        notice_once!(
            "range {site:?} ended while {inner:?} was open inside it, and is shown until that one \
             ends; use a start/end range for work that overlaps"
        );
    }
}

/// Pops the overdue ranges wherever nothing is open above them any more.
#[cold]
fn settle(thread: &mut Thread) {
    let _errno = SavedErrno::new();
    let Thread { frames, outputs, has_overdue, .. } = thread;
    // Ranges that always overlap would pile up for ever, so at a limit the open ones are cut short.
    let is_piled_up = frames.iter().filter(|frame| frame.is_overdue).count() > OVERDUE_LIMIT;
    let first = frames.iter().position(|frame| frame.is_overdue).unwrap_or(frames.len());
    for index in (first..frames.len()).rev() {
        let (below, above) = frames.split_at_mut(index + 1);
        let frame = &mut below[index];
        if !frame.is_overdue && !is_piled_up {
            continue;
        }
        each_output!(outputs, frame.outputs, |output| {
            let bit = output.bit();
            if !above.iter().any(|a| a.outputs & bit != 0 && output.share_a_stack(frame, a)) {
                output.pop_out_of_line(frame, None);
                frame.outputs &= !bit;
            }
        });
        if frame.outputs == 0 {
            frames.remove(index);
        }
    }
    *has_overdue = frames.iter().any(|frame| frame.is_overdue);
}

pub(crate) fn close_all(thread: &mut Thread) {
    thread.frames.iter_mut().for_each(|frame| frame.is_overdue = true);
    settle(thread);
}
