//! Assertions on annotations, with no profiler.
//!
//! ```
//! use gpu_range::{gpu_range, mark, testing};
//!
//! #[gpu_range(fields(rows))]
//! fn load(rows: u32) {
//!     mark!("opened");
//! }
//!
//! let events = testing::record(|| load(3));
//! assert_eq!(events.to_string(), "load [rows=3]\n  mark opened\n");
//! ```

use super::{
    delivery::observe,
    observer::{Event, Kind, Observer},
};
use gpu_range_core::{
    Color, OwnedValue, Site, Value,
    sys::{lock, terminal::Printable},
};
use std::{
    cell::Cell,
    collections::HashMap,
    fmt, mem,
    ops::Deref,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

thread_local!(static RECORDING: Cell<Option<u64>> = const { Cell::new(None) });

/// Sets the thread's recording for the length of `work`, even if that panics.
fn as_part_of<R>(recording: Option<u64>, work: impl FnOnce() -> R) -> R {
    struct Restore(Option<u64>);
    impl Drop for Restore {
        fn drop(&mut self) {
            RECORDING.set(self.0);
        }
    }
    let _restore = Restore(RECORDING.replace(recording));
    work()
}

/// Runs `work` and returns the events that it made on this thread, and in closures passed
/// through [`carry`]. Other tests running beside it add nothing.
///
/// ```
/// let events = gpu_range::testing::record(|| gpu_range::scoped_range!("step {}", 1 + 1, {}));
/// assert_eq!(events.labels(), ["step 2"]);
/// ```
pub fn record<R>(work: impl FnOnce() -> R) -> Recording {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    let collector =
        Arc::new(Collector { id: NEXT_ID.fetch_add(1, Relaxed), state: Mutex::default() });
    let observation = observe(collector.clone());
    as_part_of(Some(collector.id), || drop(work()));
    drop(observation);
    let mut recording = mem::take(&mut *collector.state()).recording;
    for event in &recording.events {
        if event.kind == Kind::PushPop && event.is_open {
            recording.problems.push(format!("{:?} was left open", event.site));
        }
    }
    recording
}

/// Makes `work` part of the current recording, on whichever thread it runs.
///
/// ```
/// use gpu_range::testing::{carry, record};
/// let events = record(|| std::thread::spawn(carry(|| gpu_range::mark!("worker"))).join());
/// assert_eq!(events.labels(), ["worker"]);
/// ```
pub fn carry<R, F: FnOnce() -> R>(work: F) -> impl FnOnce() -> R {
    let recording = RECORDING.get();
    move || as_part_of(recording, work)
}

/// The events of [`record`], in the order they began. It is a slice, and prints as a tree.
///
/// ```
/// let events = gpu_range::testing::record(|| gpu_range::push_range!("never popped"));
/// assert_eq!(events.len(), 1);
/// assert!(events.problems()[0].ends_with("was left open"));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Recording {
    events: Vec<Recorded>,
    problems: Vec<String>,
}

impl Recording {
    /// Every event's label.
    pub fn labels(&self) -> Vec<&str> {
        self.events.iter().map(|event| event.label.as_str()).collect()
    }

    /// Push/pop ranges that ended out of order, or not at all. The tree lists them too.
    pub fn problems(&self) -> &[String] {
        &self.problems
    }
}

impl Deref for Recording {
    type Target = [Recorded];

    fn deref(&self) -> &[Recorded] {
        &self.events
    }
}

/// One event of a [`Recording`].
///
/// ```
/// let events = gpu_range::testing::record(|| gpu_range::mark!("loss", payload = 0.5));
/// assert_eq!(events[0].payload(), Some(gpu_range::Value::F64(0.5)));
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recorded {
    /// Which kind of event it is.
    pub kind: Kind,
    /// The label, formatted.
    pub label: String,
    /// The annotation that made it.
    pub site: &'static Site,
    /// Its colour.
    pub color: Color,
    /// The thread it began on, as [`Event::thread`] gives it.
    pub thread: u64,
    /// The index of the push/pop range round it.
    pub parent: Option<usize>,
    /// The id from `with_correlation`.
    pub external_id: Option<u64>,
    /// Whether it is a range that had not ended when the recording did.
    pub is_open: bool,
    values: Vec<(&'static str, OwnedValue)>,
}

impl Recorded {
    /// The payload.
    pub fn payload(&self) -> Option<Value<'_>> {
        self.field("payload")
    }

    /// A field. A counter's sample is `value`, and a traced C function's result is `return`.
    pub fn field(&self, name: &str) -> Option<Value<'_>> {
        self.values.iter().find(|(known, _)| *known == name).map(|(_, value)| value.get())
    }

    fn set(&mut self, name: &'static str, value: Value) {
        match self.values.iter_mut().find(|(known, _)| *known == name) {
            Some((_, earlier)) => *earlier = OwnedValue::new(value),
            None => self.values.push((name, OwnedValue::new(value))),
        }
    }
}

impl fmt::Display for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Threads interleave in `events`, so children are gathered under their parents.
        let mut children = HashMap::<_, Vec<_>>::new();
        for (index, event) in self.events.iter().enumerate().rev() {
            children.entry(event.parent).or_default().push(index);
        }
        let mut under = |parent, depth| {
            children
                .remove(&parent)
                .unwrap_or_default()
                .into_iter()
                .map(move |index| (index, depth))
        };
        let mut pending: Vec<_> = under(None, 0).collect();
        while let Some((index, depth)) = pending.pop() {
            let event = &self.events[index];
            let kind = match event.kind {
                Kind::PushPop => "",
                Kind::StartEnd => "start ",
                Kind::Mark => "mark ",
                Kind::Counter => "counter ",
            };
            let values: Vec<_> = event
                .values
                .iter()
                .map(|(name, value)| format!("{name}={}", value.get()))
                .collect();
            let values =
                if values.is_empty() { String::new() } else { format!(" [{}]", values.join(" ")) };
            let text = event.label.clone() + &values;
            writeln!(f, "{}{kind}{}", "  ".repeat(depth), Printable(&text))?;
            pending.extend(under(Some(index), depth + 1));
        }
        self.problems.iter().try_for_each(|problem| writeln!(f, "bad nesting: {problem}"))
    }
}

#[derive(Default)]
struct State {
    recording: Recording,
    /// The indices of open ranges, by their events' ids.
    open: HashMap<u64, usize>,
}

struct Collector {
    id: u64,
    state: Mutex<State>,
}

impl Collector {
    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    fn is_current(&self) -> bool {
        RECORDING.try_with(Cell::get) == Ok(Some(self.id))
    }
}

impl Observer for Collector {
    fn enter(&self, event: &Event) {
        if !self.is_current() {
            return;
        }
        let State { recording, open } = &mut *self.state();
        let is_open = matches!(event.kind(), Kind::PushPop | Kind::StartEnd);
        if is_open {
            open.insert(event.id(), recording.events.len());
        }
        recording.events.push(Recorded {
            kind: event.kind(),
            label: event.label().to_owned(),
            site: event.site(),
            color: event.color(),
            thread: event.thread(),
            parent: event.parent_id().and_then(|id| open.get(&id).copied()),
            external_id: event.external_id(),
            is_open,
            values: event
                .hit
                .named_values()
                .map(|(name, value)| (name, OwnedValue::new(value)))
                .collect(),
        });
    }

    fn exit(&self, event: &Event) {
        let State { recording, open } = &mut *self.state();
        if let Some(range) = open.remove(&event.id()).map(|index| &mut recording.events[index]) {
            range.is_open = false;
            event.returned().into_iter().for_each(|value| range.set("return", value));
        }
    }

    fn fields_added(&self, event: &Event) {
        let State { recording, open } = &mut *self.state();
        if let Some(range) = open.get(&event.id()).map(|index| &mut recording.events[*index]) {
            event.hit.named_values().for_each(|(name, value)| range.set(name, value));
        }
    }

    fn mark(&self, event: &Event) {
        self.enter(event);
    }

    fn counter(&self, event: &Event) {
        self.enter(event);
    }

    fn misnested(&self, ended: &Site, still_open: &Site) {
        if self.is_current() {
            let problem = format!("{ended:?} ended while {still_open:?} was open inside it");
            self.state().recording.problems.push(problem);
        }
    }
}
