//! A thread's open push/pop ranges. It remembers who took each push, so a pop asks neither the
//! gate nor the filter.

use crate::{
    binding::Binding, correlation, hit::Hit, output::OpenRange, plug::Plug, site::Site,
    value::Value,
};
use std::{mem, ptr};

/// How many ranges may wait for the ones inside them.
const OVERDUE_LIMIT: usize = 64;

/// Tells a range from its thread's others, and grows up the stack. Zero is a range that nothing took.
pub type Serial = u64;

/// What a range is found by, where no guard holds its serial.
#[derive(Clone, Copy, PartialEq)]
pub enum Key {
    /// It is ended by hand, latest first.
    Manual,
    /// An id of the caller's.
    Id(u64),
}

/// A range has a frame for each output that took it, and one more for a key or a correlation id.
#[derive(Clone, Copy)]
struct Frame {
    serial: Serial,
    owner: Owner,
    note: u64,
    /// It has ended, but a range opened after it has not.
    is_overdue: bool,
    /// An overdue frame waits for this one.
    is_awaited: bool,
    /// It is known to be its range's only frame, and none waits for it.
    is_sole: bool,
}

#[derive(Clone, Copy)]
enum Owner {
    Output(&'static Binding),
    /// A start/end range, whose future is being polled.
    Polled(&'static Binding),
    Key(Key),
    /// The note is the range's correlation id, if it has one.
    Correlation {
        has_id: bool,
        before: Option<u64>,
    },
    /// Under it lie the ranges that wait while the thread works for a parent.
    Adoption,
    /// It was cut short.
    Nobody,
}

impl Owner {
    /// Sets the thread's id, and gives the owner and the note of the frame that undoes that.
    #[inline]
    fn correlation(id: Option<u64>) -> (Self, u64) {
        (
            Self::Correlation { has_id: id.is_some(), before: correlation::enter(id) },
            id.unwrap_or(0),
        )
    }
}

impl Frame {
    #[inline]
    fn new(serial: Serial, owner: Owner, note: u64, is_sole: bool) -> Self {
        Self { serial, owner, note, is_overdue: false, is_awaited: false, is_sole }
    }

    #[inline]
    fn binding(&self) -> Option<&'static Binding> {
        match self.owner {
            Owner::Output(binding) => Some(binding),
            _ => None,
        }
    }

    /// Whether a pop meant for one of the two would end the other.
    fn shares_a_stack(&self, other: &Self) -> bool {
        let both = self.binding().zip(other.binding());
        both.is_some_and(|(a, b)| {
            ptr::eq(a.plug, b.plug) && a.output.stack_of() == b.output.stack_of()
        })
    }

    /// The frame must be off the stack by now: an output that unwinds must not get its note twice.
    fn pop(self, returned: Option<&Value>) {
        match self.owner {
            Owner::Output(binding) => binding.pop(self.note, returned),
            Owner::Correlation { has_id, before } => {
                correlation::leave(has_id.then_some(self.note), before)
            }
            _ => {}
        }
    }
}

pub(crate) struct Stack {
    frames: Vec<Frame>,
    latest: Serial,
    overdue: usize,
}

impl Stack {
    pub(crate) const EMPTY: Self = Self { frames: Vec::new(), latest: 0, overdue: 0 };

    #[inline(never)]
    pub(crate) fn push(&mut self, hit: &Hit) -> Serial {
        self.latest += 1;
        let mut serial = 0;
        for binding in Binding::all(hit.site) {
            if let Some(note) = binding.output.push(hit) {
                serial = self.latest;
                self.add(serial, Owner::Output(binding), note);
            }
        }
        serial
    }

    #[inline]
    fn add(&mut self, serial: Serial, owner: Owner, note: u64) {
        self.frames.push(Frame::new(serial, owner, note, false));
    }

    /// `push` for one output.
    #[inline]
    pub(crate) fn push_sole(&mut self, binding: &'static Binding, hit: &Hit) -> Serial {
        let Some(note) = binding.output.push(hit) else { return 0 };
        self.latest += 1;
        self.frames.push(Frame::new(self.latest, Owner::Output(binding), note, true));
        self.latest
    }

    /// Takes the range off, if it is on top and one pop ends it.
    #[inline]
    pub(crate) fn take_sole(&mut self, serial: Serial) -> Option<(&'static Binding, u64)> {
        let [.., top] = &self.frames[..] else { return None };
        let binding = (top.serial == serial && top.is_sole).then(|| top.binding())??;
        Some((binding, self.frames.pop()?.note))
    }

    #[inline(never)]
    pub(crate) fn pop(&mut self, serial: Serial, returned: Option<&Value>) {
        if self.frames.last().is_some_and(|frame| frame.serial > serial) {
            return self.pop_out_of_order(serial, returned);
        }
        while self.frames.last().is_some_and(|frame| frame.serial == serial) {
            self.close(self.frames.len() - 1, returned);
        }
    }

    #[inline]
    pub(crate) fn push_with(
        &mut self,
        hit: Option<&Hit>,
        id: Option<u64>,
        key: Option<(Key, u64)>,
    ) -> Serial {
        let correlation = id.map(|id| Owner::correlation(Some(id)));
        match hit {
            Some(hit) => _ = self.push(hit),
            None => self.latest += 1,
        }
        for (owner, note) in
            correlation.into_iter().chain(key.map(|(key, note)| (Owner::Key(key), note)))
        {
            self.add(self.latest, owner, note);
        }
        self.latest
    }

    /// Until the pop, a start/end range counts as open on this thread.
    pub(crate) fn poll(&mut self, range: impl Iterator<Item = (&'static Binding, u64)>) -> Serial {
        self.latest += 1;
        range.for_each(|(binding, note)| self.add(self.latest, Owner::Polled(binding), note));
        self.latest
    }

    /// The innermost recorded range, in each output that took it. One that is open only because
    /// the thread has stolen work inside it does not count.
    pub(crate) fn innermost(&self) -> impl Iterator<Item = (&'static Binding, OpenRange)> {
        let open = |frame: &Frame| match frame.owner {
            Owner::Output(binding) => Some((frame.serial, binding, OpenRange::Pushed(frame.note))),
            Owner::Polled(binding) => Some((frame.serial, binding, OpenRange::Started(frame.note))),
            _ => None,
        };
        let own =
            self.frames.iter().rev().take_while(|frame| !matches!(frame.owner, Owner::Adoption));
        let mut ranges = own.filter_map(open).peekable();
        let innermost = ranges.peek().map(|(serial, ..)| *serial);
        ranges.map_while(move |(serial, binding, range)| {
            (Some(serial) == innermost).then_some((binding, range))
        })
    }

    /// Until the pop, what the thread does is the parent's. `site` stands for that stretch.
    pub(crate) fn adopt(
        &mut self,
        site: &'static Site,
        id: Option<u64>,
        path_in: impl Fn(&Plug) -> Option<u64>,
    ) -> Serial {
        self.latest += 1;
        for binding in Binding::all(site) {
            if let Some(note) = binding.output.adopt(path_in(binding.plug)) {
                self.add(self.latest, Owner::Output(binding), note);
            }
        }
        let (owner, note) = Owner::correlation(id);
        self.add(self.latest, owner, note);
        self.add(self.latest, Owner::Adoption, 0);
        self.latest
    }

    /// Pops the latest range that has this key, and gives its note.
    pub(crate) fn pop_filed(&mut self, key: Key) -> Option<u64> {
        let has_key = |frame: &&Frame| matches!(frame.owner, Owner::Key(known) if known == key);
        let Frame { serial, note, .. } = *self.frames.iter().rfind(has_key)?;
        self.pop(serial, None);
        Some(note)
    }

    /// A tool can only pop its innermost range. Where that is another, this one waits for it.
    #[cold]
    fn pop_out_of_order(&mut self, serial: Serial, returned: Option<&Value>) {
        let (mut index, mut waiting) = (self.frames.partition_point(|f| f.serial <= serial), 0);
        while let Some(([.., frame], above)) = self.frames.split_at_mut_checked(index)
            && frame.serial == serial
        {
            let Some(inner) = above.iter_mut().find(|inner| inner.shares_a_stack(frame)) else {
                index -= self.close(index - 1, returned);
                continue;
            };
            (frame.is_overdue, inner.is_awaited, inner.is_sole) = (true, true, false);
            (self.overdue, waiting, index) = (self.overdue + 1, waiting + 1, index - 1);
            let open =
                above.iter().rev().filter(|inner| !inner.is_overdue).find_map(Frame::binding);
            if let Some((ended, Binding { site: inner, .. })) = frame.binding().zip(open) {
                ended.output.misnested(inner);
                crate::notice_once!(
                    "range {:?} ended while {:?} was open inside it, and is shown until that one \
                     ends; use a start/end range for work that overlaps",
                    *ended.site,
                    **inner
                );
            }
        }
        // Ranges that always overlap would pile up for ever.
        if waiting != 0 && self.overdue > OVERDUE_LIMIT * waiting {
            self.cut_short(false);
        }
    }

    /// Pops a frame, then those under it that were waiting for it. Gives how many that makes.
    #[inline]
    fn close(&mut self, index: usize, mut returned: Option<&Value>) -> usize {
        let (mut next, before) = (Some(index), self.frames.len());
        while let Some(index) = next {
            let frame = self.frames.remove(index);
            self.overdue -= usize::from(frame.is_overdue);
            frame.pop(returned.take());
            let under = if frame.is_awaited { &self.frames[..index] } else { &[] };
            next = under.iter().rposition(|under| under.shares_a_stack(&frame));
        }
        before - self.frames.len()
    }

    /// Pops from the top, until all are gone or none is overdue. The ranges that are still open
    /// keep their frames, since their ends are yet to come.
    #[cold]
    pub(crate) fn cut_short(&mut self, pops_all: bool) {
        let mut index = self.frames.len();
        while (pops_all || self.overdue != 0)
            && let Some(frame) = self.frames.get_mut(index.wrapping_sub(1))
        {
            (frame.is_awaited, index) = (false, index - 1);
            if pops_all || frame.is_overdue {
                self.close(index, None);
            } else if frame.binding().is_some() {
                mem::replace(frame, Frame { owner: Owner::Nobody, ..*frame }).pop(None);
            }
        }
    }

    /// Frees its memory and says so, unless a range is open.
    pub(crate) fn free_if_empty(&mut self) -> bool {
        self.frames.is_empty().then(|| self.frames = Vec::new()).is_some()
    }
}
