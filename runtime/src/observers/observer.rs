//! Events inside the process.

use gpu_range_core::{Color, Hit, Site, Value};
use std::{fmt, sync::Arc};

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
    /// `add_fields!` has given values to such a range. The event has the same ids, and these fields.
    fn fields_added(&self, event: &Event) {}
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
    fn fields_added(&self, event: &Event) {
        O::fields_added(self, event);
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
        self.hit.site()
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
        self.hit.color()
    }

    /// The payload.
    pub fn payload(&self) -> Option<Value<'a>> {
        self.hit.payload()
    }

    /// The fields, in the order written.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, Value<'a>)> + use<'a> {
        self.hit.named_values().skip(usize::from(self.payload().is_some()))
    }

    /// On the exit from a traced C function, its result.
    pub fn returned(&self) -> Option<Value<'a>> {
        self.returned
    }

    /// A number for the calling thread that no other thread of the process has had.
    pub fn thread(&self) -> u64 {
        self.thread
    }

    /// Unique in the process, and shared by a range's enter and exit.
    pub fn id(&self) -> u64 {
        self.ids.id
    }

    /// The id of the innermost push/pop range round it that any observer saw.
    pub fn parent_id(&self) -> Option<u64> {
        self.ids.parent
    }

    /// The id that `with_correlation` had set when it began.
    pub fn external_id(&self) -> Option<u64> {
        self.ids.external
    }
}

impl fmt::Debug for Event<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} #{} {:?}", self.kind, self.id(), self.hit.describe().as_str())
    }
}
