//! A track for each stream, on which ranges are drawn over their work.

use crate::writer::{
    json::Json,
    out::{Out, prefix},
    scope::{Chain, Scope, outwards},
    timeline::Timeline,
};
use gpu_range_device::cupti::Stream;
use gpu_range_trace::format::FIRST_WORK_TRACK;
use std::{collections::BTreeMap, sync::Arc};

/// Past this many streams, the half that has been idle longest is closed.
const STREAM_LIMIT: usize = 1024;
/// Track numbers start again after this many, and so stay within 31 bits.
const TRACK_NUMBERS: u64 = 1 << 27;
/// Work begins on a multiple of this many nanoseconds. A GPU's clock is coarser, so the last digit
/// would be noise, which does not compress.
const GRAIN: u64 = 10;

pub(super) struct Track {
    pub(super) number: u64,
    pub(super) prefix: Vec<u8>,
    /// The ranges of its latest work, outermost first, and where each began here.
    open: Vec<(Arc<Scope>, u64)>,
    /// When that work ended, and where its end is drawn.
    end: u64,
    drawn_end: u64,
}

/// Viewers cannot show work that overlaps on one track, so a stream may have several.
#[derive(Default)]
struct Group {
    name: String,
    tracks: Vec<Track>,
}

#[derive(Default)]
pub(super) struct Tracks {
    groups: BTreeMap<Stream, Group>,
    made: u64,
}

impl Group {
    fn write_name(&self, index: usize, out: &mut Out) {
        let name = if index == 0 { &self.name } else { &format!("{}, overlapping", self.name) };
        out.name_track(&self.tracks[index].prefix, name);
    }

    fn end(&self) -> u64 {
        self.tracks.iter().map(|track| track.end).max().unwrap_or(0)
    }

    fn close(&mut self, timeline: &mut Timeline) {
        self.tracks.iter_mut().for_each(|track| track.close_from(0, timeline));
    }
}

impl Tracks {
    pub(super) fn name(&mut self, stream: Stream, name: String, out: &mut Out) {
        let group = self.groups.entry(stream).or_default();
        if group.name != name {
            group.name = name;
            (0..group.tracks.len()).for_each(|index| group.write_name(index, out));
        }
    }

    /// The stream's first track that is free from `begin` on.
    pub(super) fn free_at(&mut self, stream: Stream, begin: u64, out: &mut Out) -> &mut Track {
        let group = self.groups.entry(stream).or_default();
        let index = group.tracks.iter().position(|track| track.end <= begin).unwrap_or_else(|| {
            let number = FIRST_WORK_TRACK + self.made % TRACK_NUMBERS;
            self.made += 1;
            let (open, end, drawn_end) = Default::default();
            group.tracks.push(Track { number, prefix: prefix(number), open, end, drawn_end });
            group.write_name(group.tracks.len() - 1, out);
            group.tracks.len() - 1
        });
        &mut group.tracks[index]
    }

    pub(super) fn close_idle(&mut self, timeline: &mut Timeline) {
        if self.groups.len() > STREAM_LIMIT {
            let mut ends: Vec<_> = self.groups.values().map(Group::end).collect();
            let (_, &mut middle, _) = ends.select_nth_unstable(self.groups.len() / 2);
            self.groups.retain(|_, group| group.end() > middle || (group.close(timeline), false).1);
        }
    }

    pub(super) fn close_all(&mut self, timeline: &mut Timeline) {
        self.groups.values_mut().for_each(|group| group.close(timeline));
    }
}

impl Track {
    /// Puts work under these ranges, and gives where to draw its beginning. Each range must begin
    /// before what is in it, which may move the work by a nanosecond for each.
    pub(super) fn place(
        &mut self,
        chain: &Chain,
        begin: u64,
        length: u64,
        timeline: &mut Timeline,
    ) -> u64 {
        let is_open = |scope: &&Arc<Scope>| {
            self.open.get(scope.depth).is_some_and(|(open, _)| Arc::ptr_eq(open, scope))
        };
        let kept = outwards(chain).find(is_open).map_or(0, |scope| scope.depth + 1);
        self.close_from(kept, timeline);
        let new = chain.as_ref().map_or(0, |scope| scope.depth + 1) - kept;
        let drawn = (begin - begin % GRAIN).max(self.drawn_end + new as u64);
        let opened = outwards(chain).zip(1..=new as u64);
        self.open.extend(opened.map(|(scope, lead)| (scope.clone(), drawn - lead)));
        self.open[kept..].reverse();
        (self.end, self.drawn_end) = (begin + length, drawn + length);
        drawn
    }

    fn close_from(&mut self, depth: usize, timeline: &mut Timeline) {
        for (scope, begin) in self.open.drain(depth..).rev() {
            timeline.add_text(begin, [begin, self.drawn_end], |text| {
                text.raw(&self.prefix)
                    .span(begin, self.drawn_end)
                    .raw(",")
                    .raw(&scope.range.members);
            });
        }
    }
}
