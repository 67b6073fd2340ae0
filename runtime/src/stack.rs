//! Push/pop ranges. A frame remembers who took the push, so a pop asks neither gate nor filter.

use crate::{
    Value,
    control::gate,
    event::hit::Hit,
    outputs::{Output, each_output, nvtx},
    site::Site,
    sys::{keeping_errno, terminal::notice_once},
    thread::{self, Thread},
};

#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub(crate) site: &'static Site,
    pub(crate) nvtx: nvtx::Pushed,
    /// The outputs that are owed a pop.
    outputs: u8,
    /// It has ended, but a range opened after it has not.
    is_overdue: bool,
}

/// Gives the range's depth, counted from 1, or 0 if nothing recorded it.
#[inline(always)]
pub(crate) fn push(hit: &Hit) -> usize {
    thread::with(
        #[inline(always)]
        |thread| {
            let outputs = gate::outputs();
            let frame = |nvtx| Frame { site: hit.site, nvtx, outputs, is_overdue: false };
            // The two outputs that only read the clock get a path with no call.
            if outputs == gate::NVTX
                && let Some(pushed) = thread.outputs.nvtx.stamp(hit)
            {
                thread.frames.push(frame(pushed));
            } else if outputs == gate::RECORDER {
                let mut frame = frame(nvtx::Pushed::NOTHING);
                if !thread.outputs.recorder.push(hit, &mut frame) {
                    return 0;
                }
                thread.frames.push(frame);
            } else {
                push_to_each(thread, *hit, outputs);
            }
            thread.frames.len()
        },
    )
    .unwrap_or(0)
}

#[inline(never)]
fn push_to_each(thread: &mut Thread, hit: Hit, outputs: u8) {
    keeping_errno(|| {
        let mut frame =
            Frame { site: hit.site, nvtx: nvtx::Pushed::NOTHING, outputs: 0, is_overdue: false };
        each_output!(thread.outputs, outputs, |output| if output.push(&hit, &mut frame) {
            frame.outputs |= output.bit();
        });
        thread.frames.push(frame);
    });
}

#[inline(always)]
pub(crate) fn pop(depth: usize, returned: Option<&Value>) {
    thread::with(
        #[inline(always)]
        |thread| {
            let Some(frame) = thread.frames.last().filter(|_| thread.frames.len() == depth) else {
                return pop_out_of_order(thread, depth);
            };
            if frame.outputs == gate::RECORDER {
                thread.outputs.recorder.pop(frame, returned);
            } else if frame.outputs != gate::NVTX || !thread.outputs.nvtx.unstamp(frame) {
                pop_from_each(&mut thread.outputs, frame, returned);
            }
            thread.frames.pop();
            if thread.has_overdue {
                settle(thread);
            }
        },
    );
}

#[inline(never)]
fn pop_from_each(outputs: &mut crate::outputs::Outputs, frame: &Frame, returned: Option<&Value>) {
    keeping_errno(|| each_output!(outputs, frame.outputs, |output| output.pop(frame, returned)));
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
        if thread.frames[depth - 1].outputs != 0 {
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
    for index in (0..thread.frames.len()).rev() {
        let (below, above) = thread.frames.split_at_mut(index + 1);
        let frame = &mut below[index];
        if frame.is_overdue {
            keeping_errno(|| {
                each_output!(thread.outputs, frame.outputs, |output| {
                    let bit = output.bit();
                    if !above.iter().any(|a| a.outputs & bit != 0 && output.share_a_stack(frame, a))
                    {
                        output.pop(frame, None);
                        frame.outputs &= !bit;
                    }
                });
            });
        }
    }
    while thread.frames.pop_if(|frame| frame.is_overdue).is_some() {}
    thread.has_overdue = thread.frames.iter().any(|frame| frame.is_overdue);
}

pub(crate) fn close_all(thread: &mut Thread) {
    while let Some(frame) = thread.frames.pop() {
        pop_from_each(&mut thread.outputs, &frame, None);
    }
}
