//! Delivers events to the program's own observers.

use super::Output;
use crate::{
    Observer, Site, Value,
    control::gate,
    event::hit::Hit,
    forms::range::Started,
    observer::{self, Event, Ids, Kind},
    stack::Frame,
    sys::{lock::ColdLock, thread_id},
    thread,
};
use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

/// Held weakly, so that an observer is dropped with its handle, whatever threads have cached.
type Entry = (u64, Weak<dyn Observer>);

static REGISTERED: ColdLock<Vec<Entry>> = ColdLock::new();
/// Counts changes to `REGISTERED`. An observer is known by the generation that added it.
static GENERATION: AtomicU64 = AtomicU64::new(0);

/// Adds `added`, and forgets the observers that have been removed.
pub(crate) fn update(added: Option<Weak<dyn Observer>>, removed: Option<u64>) -> Option<u64> {
    let generation = REGISTERED.with(|registered| {
        let generation = GENERATION.fetch_add(1, Relaxed) + 1;
        registered.retain(|(id, _)| Some(*id) != removed);
        registered.extend(added.map(|observer| (generation, observer)));
        gate::set_attached(gate::OBSERVERS, !registered.is_empty());
        generation
    });
    gate::announce();
    generation
}

#[inline(never)]
pub(crate) fn any_wants(site: &'static Site) -> bool {
    thread::with(|thread| {
        let observers = &mut thread.outputs.observers;
        observers.refresh();
        observers.known.iter_mut().any(|known| known.wants(site))
    })
    .unwrap_or(false)
}

struct Known {
    id: u64,
    observer: Weak<dyn Observer>,
    /// Its answers so far, by site id.
    answers: Vec<Option<bool>>,
}

impl Known {
    fn call<R>(&self, call: impl FnOnce(&dyn Observer) -> R) -> Option<R> {
        catch_unwind(AssertUnwindSafe(|| self.observer.upgrade().map(|o| call(&*o)))).ok()?
    }

    fn wants(&mut self, site: &'static Site) -> bool {
        let index = site.id() as usize;
        if let Some(Some(answer)) = self.answers.get(index) {
            return *answer;
        }
        let answer = self.call(|observer| observer.wants(site)).unwrap_or(false);
        self.answers.resize(self.answers.len().max(index + 1), None);
        self.answers[index] = Some(answer);
        answer
    }
}

pub(crate) struct Observers {
    generation: u64,
    known: Vec<Known>,
    open: Vec<Ids>,
}

impl Observers {
    pub(crate) const NEW: Self = Self { generation: 0, known: Vec::new(), open: Vec::new() };

    fn refresh(&mut self) {
        if self.generation == GENERATION.load(Relaxed) {
            return;
        }
        // The old entries are dropped with no lock held.
        let Some((generation, entries)) =
            REGISTERED.with(|registered| (GENERATION.load(Relaxed), registered.clone()))
        else {
            return;
        };
        self.known.retain(|known| entries.iter().any(|(id, _)| *id == known.id));
        let added = entries.into_iter().filter(|(id, _)| *id > self.generation);
        self.known.extend(added.map(|(id, observer)| Known { id, observer, answers: Vec::new() }));
        self.generation = generation;
    }

    /// Gives the event's ids, if any observer took it.
    fn begin(&mut self, hit: &Hit, kind: Kind, call: fn(&dyn Observer, &Event)) -> Option<Ids> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        self.refresh();
        let ids = Ids {
            id: NEXT_ID.fetch_add(1, Relaxed),
            parent: self.open.last().map(|parent| parent.id),
            external: observer::external_id(),
            generation: self.generation,
        };
        self.deliver(
            &Event { hit: *hit, kind, ids, thread: thread_id::number(), returned: None },
            call,
        )
        .then_some(ids)
    }

    fn finish(&mut self, site: &'static Site, kind: Kind, ids: Ids, returned: Option<Value>) {
        self.refresh();
        let event =
            Event { hit: Hit::new(site, &[]), kind, ids, thread: thread_id::number(), returned };
        self.deliver(&event, |observer, event| observer.exit(event));
    }

    fn deliver(&mut self, event: &Event, call: fn(&dyn Observer, &Event)) -> bool {
        let mut is_taken = false;
        // An observer that came after the enter gets no exit.
        for known in self.known.iter_mut().filter(|known| known.id <= event.ids.generation) {
            if known.wants(event.hit.site) {
                known.call(|observer| call(observer, event));
                is_taken = true;
            }
        }
        is_taken
    }

    pub(crate) fn misnested(&mut self, ended: &'static Site, still_open: &'static Site) {
        self.refresh();
        for known in &mut self.known {
            if known.wants(ended) {
                known.call(|observer| observer.misnested(ended, still_open));
            }
        }
    }
}

impl Output for Observers {
    fn bit(&self) -> u8 {
        gate::OBSERVERS
    }

    fn push(&mut self, hit: &Hit, _: &mut Frame) -> bool {
        let ids = self.begin(hit, Kind::PushPop, |observer, event| observer.enter(event));
        self.open.extend(ids);
        ids.is_some()
    }

    fn pop(&mut self, frame: &Frame, returned: Option<&Value>) {
        if let Some(ids) = self.open.pop() {
            self.finish(frame.site, Kind::PushPop, ids, returned.copied());
        }
    }

    fn start(&mut self, hit: &Hit, range: &mut Started) -> bool {
        range.observed = self.begin(hit, Kind::StartEnd, |observer, event| observer.enter(event));
        range.observed.is_some()
    }

    fn end(&mut self, range: &Started) {
        if let Some(ids) = range.observed {
            self.finish(range.site, Kind::StartEnd, ids, None);
        }
    }

    fn mark(&mut self, hit: &Hit) {
        self.begin(hit, Kind::Mark, |observer, event| observer.mark(event));
    }

    fn counter(&mut self, hit: &Hit, _: Value) {
        self.begin(hit, Kind::Counter, |observer, event| observer.counter(event));
    }
}
