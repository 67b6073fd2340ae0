//! Events inside the process.

use crate::{Color, Site, Value, event::hit::Hit, outputs::observers};
use std::{cell::Cell, fmt, sync::Arc};

/// Receives events, on the thread that makes them, beside any profiler.
///
/// A panic in a callback is caught. Annotations that a callback hits are not recorded.
///
/// ```
/// use gpu_range::{Event, Observer, Site};
/// use std::sync::{Arc, atomic::{AtomicU32, Ordering::Relaxed}};
///
/// #[derive(Default)]
/// struct CountLaunches(AtomicU32);
///
/// impl Observer for CountLaunches {
///     fn wants(&self, site: &Site) -> bool {
///         site.category() == Some("launch")
///     }
///     fn enter(&self, _: &Event) {
///         self.0.fetch_add(1, Relaxed);
///     }
/// }
///
/// let launches = Arc::new(CountLaunches::default());
/// let observation = gpu_range::observe(launches.clone());
/// gpu_range::scoped_range!("gemm", category = "launch", {});
/// gpu_range::scoped_range!("tokenize", {});
/// drop(observation);
/// assert_eq!(launches.0.load(Relaxed), 1);
/// ```
#[allow(unused_variables)]
pub trait Observer: Send + Sync + 'static {
    /// Whether to be told of this site's events. Each thread asks once and keeps the answer.
    fn wants(&self, site: &Site) -> bool {
        true
    }
    /// A range has opened.
    fn enter(&self, event: &Event) {}
    /// A range whose `enter` this observer saw has closed. The event has the same ids, but the
    /// site's label and no values.
    fn exit(&self, event: &Event) {}
    /// A mark.
    fn mark(&self, event: &Event) {}
    /// A counter's sample, which is the event's one field, `value`.
    fn counter(&self, event: &Event) {}
    /// A push/pop range ended while another was open inside it. Its `exit` follows that one's.
    fn misnested(&self, ended: &Site, still_open: &Site) {}
}

impl<O: Observer + ?Sized> Observer for Arc<O> {
    fn wants(&self, site: &Site) -> bool {
        O::wants(self, site)
    }
    fn enter(&self, event: &Event) {
        O::enter(self, event);
    }
    fn exit(&self, event: &Event) {
        O::exit(self, event);
    }
    fn mark(&self, event: &Event) {
        O::mark(self, event);
    }
    fn counter(&self, event: &Event) {
        O::counter(self, event);
    }
    fn misnested(&self, ended: &Site, still_open: &Site) {
        O::misnested(self, ended, still_open);
    }
}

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
    Observation {
        id: observers::update(Some(Arc::downgrade(&observer)), None),
        _observer: observer,
    }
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
        observers::update(None, self.id);
    }
}

impl fmt::Debug for Observation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Observation").finish_non_exhaustive()
    }
}

/// The four kinds of event.
///
/// ```
/// let events = gpu_range::testing::record(|| gpu_range::counter!("queue", 3));
/// assert_eq!(events[0].kind, gpu_range::Kind::Counter);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A range that nests on its thread.
    PushPop,
    /// A range that may overlap others, and end on any thread.
    StartEnd,
    /// An instant.
    Mark,
    /// A counter's sample.
    Counter,
}

#[derive(Clone, Copy)]
pub(crate) struct Ids {
    pub(crate) id: u64,
    pub(crate) parent: Option<u64>,
    pub(crate) external: Option<u64>,
    /// The newest observer that can have seen the event begin.
    pub(crate) generation: u64,
}

/// What an [`Observer`] is told.
///
/// ```
/// struct Print;
/// impl gpu_range::Observer for Print {
///     fn enter(&self, event: &gpu_range::Event) {
///         println!("{} is #{}, inside {:?}", event.label(), event.id(), event.parent_id());
///         event.fields().for_each(|(name, value)| println!("  {name} = {value}"));
///     }
/// }
/// let _observation = gpu_range::observe(Print);
/// gpu_range::scoped_range!("decode", fields(tokens = 12));
/// ```
pub struct Event<'a> {
    pub(crate) hit: Hit<'a>,
    pub(crate) kind: Kind,
    pub(crate) ids: Ids,
    pub(crate) thread: u64,
    pub(crate) returned: Option<Value<'a>>,
}

impl<'a> Event<'a> {
    /// The annotation that made it.
    pub fn site(&self) -> &'static Site {
        self.hit.site
    }

    /// Which kind of event it is.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The label, formatted.
    pub fn label(&self) -> &'a str {
        self.hit.label().as_str()
    }

    /// The colour, which is the site's unless it was given at run time.
    pub fn color(&self) -> Color {
        self.hit.color
    }

    /// The payload.
    pub fn payload(&self) -> Option<Value<'a>> {
        self.hit.payload()
    }

    /// The fields, in the order written.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, Value<'a>)> + use<'a> {
        self.hit.fields()
    }

    /// On the exit from a traced C function, its result.
    pub fn returned(&self) -> Option<Value<'a>> {
        self.returned
    }

    /// A number for the calling thread that no other thread of the process has had.
    pub fn thread(&self) -> u64 {
        self.thread
    }

    /// The correlation id: unique in the process, and shared by a range's enter and exit.
    pub fn id(&self) -> u64 {
        self.ids.id
    }

    /// The id of the innermost push/pop range round it that any observer saw.
    pub fn parent_id(&self) -> Option<u64> {
        self.ids.parent
    }

    /// The id that [`with_correlation`] had set when it began.
    pub fn external_id(&self) -> Option<u64> {
        self.ids.external
    }
}

impl fmt::Debug for Event<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} #{} {:?}", self.kind, self.id(), self.hit.describe().as_str())
    }
}

thread_local!(static EXTERNAL_ID: Cell<Option<u64>> = const { Cell::new(None) });

pub(crate) fn external_id() -> Option<u64> {
    EXTERNAL_ID.try_with(Cell::get).ok()?
}

/// Tags the events that `work` makes on this thread with an id of yours, such as a request's.
///
/// ```
/// let events = gpu_range::testing::record(|| {
///     gpu_range::with_correlation(42, || gpu_range::mark!("request"));
/// });
/// assert_eq!(events[0].external_id, Some(42));
/// ```
pub fn with_correlation<R>(id: u64, work: impl FnOnce() -> R) -> R {
    with_value(&EXTERNAL_ID, Some(id), work)
}

/// Sets a thread-local for the length of `work`, even if that panics.
pub(crate) fn with_value<R>(
    key: &'static std::thread::LocalKey<Cell<Option<u64>>>,
    value: Option<u64>,
    work: impl FnOnce() -> R,
) -> R {
    struct Restore(&'static std::thread::LocalKey<Cell<Option<u64>>>, Option<u64>);
    impl Drop for Restore {
        fn drop(&mut self) {
            _ = self.0.try_with(|cell| cell.set(self.1));
        }
    }
    let _restore = Restore(key, key.try_with(|cell| cell.replace(value)).unwrap_or(None));
    work()
}
