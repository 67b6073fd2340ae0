//! The recorder's side of each thread: it stamps events into the thread's ring.

pub(crate) use super::session::{start_until_exit, status};

use super::{
    link::Link,
    record::{self, Tag},
    session,
};
use crate::{
    Value,
    control::gate,
    device::Named,
    event::{hit::Hit, text::Text, value::Kind},
    forms::range::Started,
    outputs::Output,
    stack::Frame,
    sys::{keeping_errno, lock::ColdLock, thread_id},
};
use std::{collections::HashMap, thread, time::Instant};

/// The names given to devices and streams.
static GIVEN_NAMES: ColdLock<HashMap<Named, String>> = ColdLock::new();

pub(crate) fn given_name(named: Named) -> Option<String> {
    GIVEN_NAMES.with(|names| names.get(&named).cloned())?
}

pub(crate) struct Producer {
    link: Option<Link>,
    thread_name: Option<String>,
    /// The start/end ranges that this thread has begun.
    started: u32,
}

impl Producer {
    pub(crate) const NEW: Self = Self { link: None, thread_name: None, started: 0 };

    #[inline(always)]
    fn link(&mut self) -> Option<&mut Link> {
        if self.link.as_ref().is_none_or(|link| link.epoch != session::epoch()) {
            self.connect();
        }
        self.link.as_mut()
    }

    #[cold]
    fn connect(&mut self) {
        keeping_errno(|| {
            self.link = session::connect();
            // `current` panics in the very last destructors of a thread.
            let std_name =
                || std::panic::catch_unwind(thread::current).ok()?.name().map(str::to_owned);
            if let Some(link) = &mut self.link
                && let Some(name) = self.thread_name.clone().or_else(std_name)
            {
                link.write_name(record::THIS_THREAD, &name);
            }
        });
    }

    pub(crate) fn gpu_range(
        &mut self,
        hit: &Hit,
        track: u32,
        name: &str,
        (begin, end): (Instant, Instant),
    ) {
        let Some(link) = self.link() else { return };
        if link.named_tracks.get(&track).is_none_or(|known| known != name) {
            link.named_tracks.insert(track, name.to_owned());
            link.write_name(track.into(), name);
        }
        let [begin, end] = [begin, end].map(|time| (time - link.clock.origin).as_nanos() as u64);
        link.write_hit(Tag::Gpu, [track.into(), begin, end], hit);
    }
}

impl Output for Producer {
    #[inline(always)]
    fn bit(&self) -> u8 {
        gate::RECORDER
    }

    #[inline(always)]
    fn push(&mut self, hit: &Hit, _: &mut Frame) -> bool {
        self.link()
            .map(
                #[inline(always)]
                |link| link.write_hit(Tag::Push, [], hit),
            )
            .is_some()
    }

    #[inline(always)]
    fn pop(&mut self, frame: &Frame, returned: Option<&Value>) {
        match (&mut self.link, returned) {
            (Some(link), None) => link.write(Tag::Pop, 0, |_| ()),
            (Some(link), Some(value)) => {
                link.write_hit(Tag::Return, [], &Hit::new(frame.site, &[Some(*value)]))
            }
            (None, _) => {}
        }
    }

    fn start(&mut self, hit: &Hit, range: &mut Started) -> bool {
        self.started = self.started.wrapping_add(1);
        range.recorded = thread_id::number() << 32 | u64::from(self.started);
        self.link().map(|link| link.write_hit(Tag::Start, [range.recorded], hit)).is_some()
    }

    fn end(&mut self, range: &Started) {
        if let Some(link) = self.link() {
            link.write_hit(Tag::End, [range.recorded], &Hit::new(range.site, &[]));
        }
    }

    fn mark(&mut self, hit: &Hit) {
        if let Some(link) = self.link() {
            link.write_hit(Tag::Mark, [], hit);
        }
    }

    fn counter(&mut self, hit: &Hit, sample: Value) {
        let (tag, sample) = match sample.sample() {
            // A plot has no place for NaN or infinity.
            (Kind::F64, bits) if !f64::from_bits(bits).is_finite() => (Tag::Mark, sample),
            (Kind::F64, bits) => (Tag::Counter, Value::F64(f64::from_bits(bits))),
            _ => (Tag::Counter, sample),
        };
        if let Some(link) = self.link() {
            link.write_hit(tag, [], &Hit { values: &[Some(sample)], ..*hit });
        }
    }

    fn name(&mut self, named: Named, name: &Text) {
        if named != Named::Thread {
            GIVEN_NAMES.with(|names| names.insert(named, name.as_str().to_owned()));
            return;
        }
        self.thread_name = Some(name.as_str().to_owned());
        if let Some(link) = &mut self.link {
            link.write_name(record::THIS_THREAD, name.as_str());
        }
    }
}
