//! Delivers events to the program's own observers.

use super::observer::{Event, Ids, Kind, Observer};
use gpu_range_core::{
    Hit, OpenRange, Output, Plug, Site, Value, correlation, plug,
    sys::{ColdLock, NoDropLocal, thread_id},
};
use std::{
    fmt, mem,
    panic::{AssertUnwindSafe, catch_unwind},
    ptr,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

static PLUG: Plug = Plug::new::<Observers>();

/// Adds an observer, until the result is dropped. It may be called at any time, from any thread.
///
/// ```
/// struct Print;
/// impl gpu_range::Observer for Print {
///     fn mark(&self, event: &gpu_range::Event) {
///         println!("{}", event.label());
///     }
/// }
/// let _observation = gpu_range::observe(Print);
/// gpu_range::mark!("hello");
/// ```
pub fn observe(observer: impl Observer) -> Observation {
    let observer: Arc<dyn Observer> = Arc::new(observer);
    Observation { id: update(Some(Arc::downgrade(&observer)), None), _observer: observer }
}

/// Keeps an observer attached. Callbacks already running on other threads finish after the drop.
///
/// ```
/// # struct Metrics;
/// # impl gpu_range::Observer for Metrics {}
/// std::mem::forget(gpu_range::observe(Metrics)); // for the rest of the run
/// ```
#[must_use = "the observer is removed when this is dropped"]
pub struct Observation {
    id: Option<u64>,
    _observer: Arc<dyn Observer>,
}

impl Drop for Observation {
    fn drop(&mut self) {
        update(None, self.id);
    }
}

impl fmt::Debug for Observation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Observation").finish_non_exhaustive()
    }
}

/// Held weakly, so that an observer is dropped with its handle, whatever threads have cached.
type Entry = (u64, Weak<dyn Observer>);

static REGISTERED: ColdLock<Vec<Entry>> = ColdLock::new();
/// Counts changes to `REGISTERED`. An observer is known by the generation that added it.
static GENERATION: AtomicU64 = AtomicU64::new(0);

/// Adds `added`, and forgets the observers that have been removed.
fn update(added: Option<Weak<dyn Observer>>, removed: Option<u64>) -> Option<u64> {
    PLUG.install();
    let generation = REGISTERED.with(|registered| {
        let generation = GENERATION.fetch_add(1, Relaxed) + 1;
        registered.retain(|(id, _)| Some(*id) != removed);
        registered.extend(added.map(|observer| (generation, observer)));
        PLUG.set_attached(!registered.is_empty());
        generation
    });
    plug::announce();
    generation
}

struct Known {
    id: u64,
    observer: Weak<dyn Observer>,
    /// Its answers so far, by site id.
    answers: Vec<Option<bool>>,
}

impl Known {
    fn call<R>(&self, call: impl FnOnce(&dyn Observer) -> R) -> Option<R> {
        let call = AssertUnwindSafe(|| self.observer.upgrade().map(|observer| call(&*observer)));
        catch_unwind(call).unwrap_or_else(|payload| {
            // Dropping it may panic too, with a payload that is no safer.
            mem::forget(catch_unwind(AssertUnwindSafe(|| drop(payload))));
            None
        })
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

/// The observers as one thread knows them.
struct Observers {
    generation: u64,
    known: Vec<Known>,
    /// The id of the innermost push/pop range that an observer saw.
    innermost: Option<u64>,
}

thread_local!(static OBSERVERS: NoDropLocal<Observers> = const { NoDropLocal::new(Observers::NONE) });

impl Observers {
    const NONE: Self = Self { generation: 0, known: Vec::new(), innermost: None };

    fn with<R>(work: impl FnOnce(&mut Self) -> R) -> Option<R> {
        NoDropLocal::with(&OBSERVERS, |observers| {
            observers.refresh();
            work(observers)
        })
    }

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
        if !self.any_wants(hit.site()) {
            return None;
        }
        let ids = Ids {
            id: NEXT_ID.fetch_add(1, Relaxed),
            parent: self.innermost,
            external: correlation::current(),
            generation: self.generation,
        };
        self.deliver(
            &Event { hit: *hit, kind, ids, thread: thread_id::number(), returned: None },
            call,
        );
        Some(ids)
    }

    fn finish(&mut self, site: &'static Site, kind: Kind, ids: Ids, returned: Option<Value>) {
        let event =
            Event { hit: Hit::new(site, &[]), kind, ids, thread: thread_id::number(), returned };
        self.deliver(&event, |observer, event| observer.exit(event));
    }

    fn deliver(&mut self, event: &Event, call: fn(&dyn Observer, &Event)) {
        // An observer that came after the enter gets no exit.
        for known in self.known.iter_mut().filter(|known| known.id <= event.ids.generation) {
            if known.wants(event.hit.site()) {
                known.call(|observer| call(observer, event));
            }
        }
    }

    fn any_wants(&mut self, site: &'static Site) -> bool {
        self.known.iter_mut().any(|known| known.wants(site))
    }
}

/// A range's note is the address of its ids.
fn into_note(ids: Ids) -> u64 {
    Box::into_raw(Box::new(ids)).expose_provenance() as u64
}

/// # Safety
/// The note must come from `into_note`, and not be used again.
unsafe fn from_note(note: u64) -> Ids {
    // SAFETY: the caller vouches that the box is this note's alone.
    *unsafe { Box::from_raw(ptr::with_exposed_provenance_mut(note as usize)) }
}

impl Output for Observers {
    type Site = &'static Site;
    const CHOOSES: bool = true;

    fn register(site: &'static Site) -> &'static Site {
        site
    }

    fn wants(site: &Self::Site) -> bool {
        Self::with(|observers| observers.any_wants(site)) == Some(true)
    }

    fn push(_: &Self::Site, hit: &Hit) -> Option<u64> {
        Self::with(|observers| {
            let ids =
                observers.begin(hit, Kind::PushPop, |observer, event| observer.enter(event))?;
            observers.innermost = Some(ids.id);
            Some(into_note(ids))
        })?
    }

    fn pop(site: &Self::Site, note: u64, returned: Option<&Value>) {
        // SAFETY: only core can call this private type, and it gives each note back once.
        let ids = unsafe { from_note(note) };
        Self::with(|observers| {
            observers.innermost = ids.parent;
            observers.finish(site, Kind::PushPop, ids, returned.copied());
        });
    }

    fn misnested(ended: &Self::Site, still_open: &'static Site) {
        Self::with(|observers| {
            for known in &mut observers.known {
                if known.wants(ended) {
                    known.call(|observer| observer.misnested(ended, still_open));
                }
            }
        });
    }

    fn start(_: &Self::Site, hit: &Hit) -> Option<u64> {
        Self::with(|all| all.begin(hit, Kind::StartEnd, |observer, event| observer.enter(event)))?
            .map(into_note)
    }

    fn end(site: &Self::Site, note: u64) {
        // SAFETY: as for `pop`.
        let ids = unsafe { from_note(note) };
        Self::with(|observers| observers.finish(site, Kind::StartEnd, ids, None));
    }

    fn add_fields(_: &Self::Site, hit: &Hit, range: OpenRange) {
        let (kind, note) = match range {
            OpenRange::Pushed(note) => (Kind::PushPop, note),
            OpenRange::Started(note) => (Kind::StartEnd, note),
        };
        // SAFETY: only core can call this private type, and it gives the notes of open ranges.
        let ids = unsafe { *ptr::with_exposed_provenance::<Ids>(note as usize) };
        let event = Event { hit: *hit, kind, ids, thread: thread_id::number(), returned: None };
        Self::with(|all| all.deliver(&event, |observer, event| observer.fields_added(event)));
    }

    fn mark(_: &Self::Site, hit: &Hit) {
        Self::with(|all| all.begin(hit, Kind::Mark, |observer, event| observer.mark(event)));
    }

    fn counter(_: &Self::Site, hit: &Hit, _: &Value) {
        Self::with(|all| all.begin(hit, Kind::Counter, |observer, event| observer.counter(event)));
    }

    fn release_thread() {
        NoDropLocal::with(&OBSERVERS, |observers| *observers = Self::NONE);
    }
}
