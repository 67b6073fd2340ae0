//! Gives the GPU's gaps, the threads' stalls and the memory's peaks to the ranges that were open.

use super::{
    gains::Gains,
    gaps::{Gaps, Launched},
    history::{Call, History},
    launches::Launch,
    memory::Memory,
    outside::ThreadName,
};
use crate::writer::{
    gpu_lane::{OpenCall, Stay},
    lane::Lane,
    timeline::Timeline,
};
use gpu_range_device::cupti::Stall;
use gpu_range_trace::{Figure, NodeId, Pauses, ROOT};
use std::collections::{BTreeMap, VecDeque};

/// How many of a thread's latest stays are kept in order: enough for a record's delay if it has
/// launched, and few if it has not.
const LAUNCHER_STAYS: usize = 1 << 16;
const OTHER_STAYS: usize = 1 << 9;
/// A thread's work may begin after its end. This many are remembered, for this long.
const ENDED_LIMIT: usize = 4096;
const AFTERLIFE: u64 = 1_000_000_000;
/// A stall that lasts longer is counted before it ends.
const LONG_STALL: u64 = 200_000_000;
/// A call that returns sooner has found its kernel loaded.
const SHORTEST_LOAD: u64 = 50_000;
/// Kernels and gaps up to this length are those of a host that cannot launch fast enough.
const SHORT: u64 = 50_000;

#[derive(Default)]
struct Thread {
    name: ThreadName,
    history: History,
    /// Up to when its peaks are counted, and the highest of its present stay.
    peaks: (u64, u64),
    ended_at: Option<u64>,
}

#[derive(Default)]
pub(super) struct Threads {
    pub(super) gains: Gains,
    pub(super) gaps: Gaps,
    by_id: BTreeMap<u32, Thread>,
    /// Those that have launched and ended, in that order.
    ended: VecDeque<(u32, u64)>,
    memory: Memory,
    /// Those of this pass: each one's time and node, and its thread's name if it has no range.
    launches: Vec<(u64, NodeId, ThreadName)>,
}

/// The figures of a stall's time, of its count, and of the idle time that it caused.
fn figures(stall: Stall) -> (Figure, Option<Figure>, Figure) {
    match stall {
        Stall::Waiting => (Figure::Waiting, Some(Figure::Waits), Figure::IdleFromWaiting),
        Stall::Allocating => {
            (Figure::Allocating, Some(Figure::AllocatorCalls), Figure::IdleFromAllocating)
        }
        Stall::Loading => (Figure::Loading, None, Figure::IdleFromLoading),
    }
}

impl Thread {
    fn count_peak(&mut self, stay: Stay, memory: &Memory, pauses: &Pauses, gains: &mut Gains) {
        let span = [self.peaks.0.min(stay.end), stay.end];
        let peak = if stay.node == ROOT || pauses.cover(span) { 0 } else { memory.peak_in(span) };
        if peak > self.peaks.1 {
            gains.of(stay.node, &None, [stay.end; 2]).count(Figure::PeakBytes, peak);
        }
        self.peaks = (stay.end, peak.max(self.peaks.1));
    }

    fn count_gap(&self, gap @ [begin, end]: [u64; 2], next: &Launched, gains: &mut Gains) {
        for (node, part) in self.history.parts_of(gap) {
            gains.of(node, &self.name, part).count(Figure::Idle, part[1] - part[0]);
        }
        let within = |call: &Call| call.span[1] - call.span[0].max(begin);
        let stalled: u64 = self.history.calls_ending_in(gap).map(within).sum();
        let mut rest = (end - begin).saturating_sub(stalled);
        for call in self.history.calls_ending_in(gap) {
            // Had it not waited for the work before, the host would have been that far ahead.
            let lead = begin.saturating_sub(call.span[0]).min(rest);
            rest -= lead;
            let usage = gains.of(call.node, &self.name, [call.span[1]; 2]);
            usage.count(figures(call.stall).2, within(call) + lead);
        }
        if rest != 0 && (end - begin).max(next.piece.length) <= SHORT {
            let usage = gains.of(next.piece.node, &None, gap);
            usage.count(Figure::IdleFromShortKernels, rest);
            usage.count(Figure::ShortKernels, 1);
            usage.count(Figure::ShortKernelTime, next.piece.length);
        }
    }
}

impl Threads {
    pub(super) fn launched(&mut self, lane: &mut Lane, time: u64) {
        lane.gpu.has_launched = true;
        let name = if lane.node == ROOT { lane.name.clone() } else { None };
        self.launches.push((time, lane.node, name));
    }

    pub(super) fn memory_changed(&mut self, lane: &Lane, time: u64, [allocated, live]: [u64; 2]) {
        self.memory.add(time, live);
        if allocated != 0 {
            let usage = self.gains.of(lane.node, &lane.name, [time; 2]);
            usage.count(Figure::AllocatedBytes, allocated);
            usage.count(Figure::ReachedBytes, live);
            usage.count(Figure::PeakBytes, live);
        }
    }

    /// A call has returned. Its time before `counted_until` has been counted.
    pub(super) fn stalled(&mut self, id: u32, name: &ThreadName, call: Call, counted_until: u64) {
        let Call { stall, node, span: [begin, end] } = call;
        if stall == Stall::Loading && end - begin < SHORTEST_LOAD {
            return;
        }
        let (counted, (time, count, _)) = (counted_until.min(end), figures(stall));
        let usage = self.gains.of(node, name, [counted, end]);
        usage.count(time, end - counted);
        count.into_iter().for_each(|count| usage.count(count, 1));
        self.by_id.entry(id).or_default().history.add_call(call);
    }

    /// Counts a launch's call as a stall, once it is known both to have returned and to be one.
    pub(super) fn stalled_in(&mut self, launch: &mut Launch) {
        if let Some(stall) = launch.stall
            && let Some(end) = launch.returned_at.take()
        {
            let call = Call { stall, node: launch.node, span: [launch.time, end] };
            self.stalled(launch.thread, &launch.name, call, launch.time);
        }
    }

    /// Every lane has been read up to `now`.
    pub(super) fn end_pass<'a>(
        &mut self,
        lanes: impl Iterator<Item = &'a mut Lane>,
        now: u64,
        pauses: &Pauses,
        timeline: &mut Timeline,
    ) {
        self.memory.sort();
        lanes.filter(|lane| lane.gpu.is_followed).for_each(|lane| self.follow(lane, now, pauses));
        let first_launch = self.launches.first().map(|(time, ..)| now.min(*time));
        for (time, node, name) in self.launches.drain(..) {
            let (live, usage) =
                (self.memory.peak_in([time; 2]), self.gains.of(node, &name, [time; 2]));
            usage.count(Figure::Launches, 1);
            usage.count(Figure::MebibytesAtLaunches, live >> 20);
        }
        self.memory.end_pass(now, first_launch, pauses, timeline);
        self.forget_ended(0);
    }

    fn follow(&mut self, lane: &mut Lane, now: u64, pauses: &Pauses) {
        let (thread, gpu) = (self.by_id.entry(lane.thread).or_default(), &mut lane.gpu);
        let until = if gpu.has_ended { lane.latest } else { now };
        (thread.name, thread.ended_at) = (lane.name.clone(), gpu.has_ended.then_some(until));
        for stay in gpu.stays.drain(..gpu.stays.partition_point(|stay| stay.end <= until)) {
            thread.count_peak(stay, &self.memory, pauses, &mut self.gains);
            thread.peaks.1 = 0;
            thread.history.add_stay(stay);
        }
        let node = gpu.stays.first().map_or(lane.node, |stay| stay.node);
        thread.count_peak(Stay { node, end: until }, &self.memory, pauses, &mut self.gains);
        thread.history.node = node;
        let kept = if gpu.has_launched { LAUNCHER_STAYS } else { OTHER_STAYS };
        thread.history.fold(kept, self.gaps.ends());
        if let Some(OpenCall::Stall { stall, begin, counted_until }) = &mut gpu.call
            && now > *counted_until + LONG_STALL.max((*counted_until - *begin) / 100)
        {
            let span = [std::mem::replace(counted_until, now), now];
            self.gains.of(lane.node, &lane.name, span).count(figures(*stall).0, now - span[0]);
        }
        match (gpu.has_ended, gpu.has_launched) {
            (true, true) => self.ended.push_back((lane.thread, until)),
            (true, false) => _ = self.by_id.remove(&lane.thread),
            (false, _) => {}
        }
    }

    /// No work is still due that was launched before `complete_until`.
    pub(super) fn settle(&mut self, complete_until: u64) {
        let unknown = Thread::default();
        self.gaps.settle(complete_until, |gap, next| {
            self.by_id.get(&next.thread).unwrap_or(&unknown).count_gap(gap, next, &mut self.gains);
        });
        let needed = self.gaps.ends().fold(complete_until, u64::min);
        self.by_id.values_mut().for_each(|thread| thread.history.forget_before(needed));
        self.forget_ended(complete_until.saturating_sub(AFTERLIFE));
    }

    fn forget_ended(&mut self, before: u64) {
        while let Some(&(id, end)) = self.ended.front()
            && (end < before || self.ended.len() > ENDED_LIMIT)
        {
            self.ended.pop_front();
            // A new thread may have its id by now.
            if self.by_id.get(&id).is_some_and(|thread| thread.ended_at == Some(end)) {
                self.by_id.remove(&id);
            }
        }
    }
}
