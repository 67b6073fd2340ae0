//! The contract between core and an output.

use crate::{hit::Hit, named::Named, site::Site, text::Text, value::Value};

/// What attached, or why nothing did.
pub type Attachment = Result<String, String>;

/// A range that an output has opened, with the note that it gave.
#[derive(Clone, Copy, Debug)]
pub enum OpenRange {
    /// The calling thread's innermost push/pop range.
    Pushed(u64),
    /// A start/end range.
    Started(u64),
}

/// Where events go. A [`Plug`](crate::Plug) connects it; what it cannot show, it leaves at the default.
///
/// Core calls it on the thread that makes the event, with `errno` saved, and never twice at once
/// on one thread: annotations that it hits meanwhile are not recorded. It must not panic.
///
/// ```
/// use gpu_range_core::{Hit, Output, Plug, Site};
///
/// struct Print;
///
/// impl Output for Print {
///     type Site = String;
///
///     fn register(site: &'static Site) -> String {
///         format!("{}:{}", site.file(), site.line())
///     }
///
///     fn mark(place: &String, hit: &Hit) {
///         println!("{place}: {}", hit.describe().as_str());
///     }
/// }
///
/// static PRINT: Plug = Plug::new::<Print>();
/// PRINT.set_attached(true);
/// gpu_range::mark!("hello", fields(size = 3));
/// ```
#[allow(unused_variables)]
pub trait Output: 'static {
    /// What it keeps for each site.
    type Site: Send + Sync + 'static;

    /// Whether `wants` ever says no. If not, it is seldom asked.
    const CHOOSES: bool = false;

    /// Whether its tool shows itself, or else why not. Start-up asks this of the outputs that it
    /// lists, perhaps in a signal handler: it must not allocate, lock or use a thread-local.
    fn detect() -> Result<(), &'static str> {
        Ok(())
    }

    /// Connects to the tool that was detected, or gives `None` to be asked again later.
    ///
    /// Threads that race each call this, so that one which holds the loader's lock need not wait
    /// for one that wants it. Put what must happen once in a [`Once`](crate::sys::Once).
    fn attach() -> Option<Attachment> {
        Some(Ok(String::new()))
    }

    /// Called before a site's first event. The result is kept for the rest of the run.
    fn register(site: &'static Site) -> Self::Site;

    /// Called in place of `register`, for a site that the filter leaves out.
    fn exclude(site: &Site) {}

    /// Whether the site's arguments are worth evaluating now.
    fn wants(site: &'static Self::Site) -> bool {
        true
    }

    /// Opens a push/pop range. Gives a note for `pop`, or `None` if no pop is owed.
    fn push(site: &'static Self::Site, hit: &Hit) -> Option<u64> {
        None
    }

    /// Closes the thread's innermost range, with its result if it is a C call. This comes even if
    /// the output was paused or detached after the push, and for ranges still open at thread exit.
    fn pop(site: &'static Self::Site, note: u64, returned: Option<&Value>) {}

    /// Notes the path of the calling thread's open ranges, for `adopt`. Only an output that keeps
    /// paths of its own gives one, and only the first that does is asked.
    fn path() -> Option<u64> {
        None
    }

    /// Until its `pop`, the calling thread's ranges belong under that path, or under none. The site
    /// stands for all such stretches. Gives a note, as `push` does.
    fn adopt(site: &'static Self::Site, path: Option<u64>) -> Option<u64> {
        None
    }

    /// Which of the tool's stacks the site's ranges are on. Core orders pops within each.
    fn stack_of(site: &'static Self::Site) -> usize {
        0
    }

    /// A range ended while another was open inside it. Its `pop` follows that one's.
    fn misnested(site: &'static Self::Site, still_open: &'static Site) {}

    /// Opens a start/end range. Gives a note for `end`, or `None` if no end is owed.
    fn start(site: &'static Self::Site, hit: &Hit) -> Option<u64> {
        None
    }

    /// Closes a start/end range, on any thread.
    fn end(site: &'static Self::Site, note: u64) {}

    /// Values for a range that is open. The site is the range's in all but the names of its values.
    /// Most tools can only show them as a mark.
    fn add_fields(site: &'static Self::Site, hit: &Hit, range: OpenRange) {
        Self::mark(site, hit);
    }

    /// An instant.
    fn mark(site: &'static Self::Site, hit: &Hit) {}

    /// A counter's sample, which is the hit's one value too.
    fn counter(site: &'static Self::Site, hit: &Hit, sample: &Value) {
        Self::mark(site, hit);
    }

    /// Something has been given a name.
    fn name(named: Named, name: &Text) {}

    /// The capture window has opened or closed. The two alternate, and an opening comes first.
    fn window(is_open: bool) {}

    /// Hands over what the calling thread holds back, since a window is about to open or close.
    fn flush() {}

    /// All recording may have been turned off or on again. Little but atomics is safe here.
    fn enabled_changed() {}

    /// Another filter is about to come into force.
    fn filter_changes() {}

    /// The calling thread is ending or calls `exit`, so the pops that follow are of unfinished ranges.
    fn abandon_ranges() {}

    /// The calling thread is ending: hand over and free what is kept for it. Destructors may make
    /// further events, after which this is called again.
    fn release_thread() {}

    /// Called in a forked child, where little but atomics is safe. Says whether to start afresh:
    /// each site is then registered again, and the parent's open ranges get no pop or end.
    fn forked() -> bool {
        false
    }
}
