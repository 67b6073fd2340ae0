//! What keeps one row apart from another.

/// How a range begins and ends.
///
/// ```
/// use gpu_range::recorder::{Kind, Recorder};
/// # let folder = tempfile::tempdir()?;
/// let recorder = Recorder::start(folder.path().join("trace.json"))?;
/// gpu_range::start_range!("request").end();
/// assert_eq!(recorder.finish()?.rows[0].kind, Kind::StartEnd);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// It nests on one thread, so its time is work.
    PushPop,
    /// It may overlap others and change threads, so its time is latency.
    StartEnd,
}

impl Kind {
    /// As traces and reports spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::PushPop => "push_pop",
            Self::StartEnd => "start_end",
        }
    }

    /// The kind with this [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        [Self::PushPop, Self::StartEnd].into_iter().find(|kind| kind.name() == name)
    }
}

/// Ranges with equal keys share a row.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "the fields are those of `Row`")]
pub struct Key {
    pub label: String,
    pub domain: Option<String>,
    pub kind: Kind,
    pub function: Option<String>,
}

impl Key {
    /// For push/pop ranges in the default domain.
    pub fn labelled(label: &str) -> Self {
        Self { label: label.to_owned(), domain: None, kind: Kind::PushPop, function: None }
    }
}
