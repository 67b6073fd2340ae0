//! How an output joins the program.

use crate::{
    filter::Filter,
    gate::{self, OUTPUT_LIMIT},
    hit::Hit,
    named::Named,
    output::{Attachment, OpenRange, Output},
    site::Site,
    sys::{Once, own_library},
    text::Text,
    value::Value,
};
use std::{
    ptr,
    sync::atomic::{
        AtomicPtr, AtomicU32,
        Ordering::{AcqRel, Acquire, Relaxed},
    },
};

/// An [`Output`]'s functions, and its state in the program. Keep it in a static.
pub struct Plug {
    pub(crate) detect: fn() -> Result<(), &'static str>,
    pub(crate) attach: fn() -> Option<Attachment>,
    pub(crate) register: fn(&'static Site) -> &'static dyn RegisteredSite,
    pub(crate) exclude: fn(&Site),
    pub(crate) name: fn(Named, &Text),
    pub(crate) window: fn(bool),
    pub(crate) flush: fn(),
    pub(crate) path: fn() -> Option<u64>,
    pub(crate) enabled_changed: fn(),
    pub(crate) filter_changes: fn(),
    pub(crate) abandon_ranges: fn(),
    pub(crate) release_thread: fn(),
    forked: fn() -> bool,
    chooses: bool,
    /// Counts the times that it started afresh.
    pub(crate) epoch: AtomicU32,
    pub(crate) attachment: Once<Attachment>,
}

/// Declares the trait, whose methods pass an [`Output::Site`] to the function of the same name.
macro_rules! registered_site {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        /// What an output keeps for a site, of whichever output.
        pub(crate) trait RegisteredSite: Sync {
            $(fn $name(&'static self, $($argument: $type),*) $(-> $result)?;)*
        }

        impl<O: Output> RegisteredSite for SiteOf<O> {
            $(fn $name(&'static self, $($argument: $type),*) $(-> $result)? {
                O::$name(&self.0, $($argument),*)
            })*
        }
    };
}

struct SiteOf<O: Output>(O::Site);

registered_site! {
    fn wants() -> bool;
    fn push(hit: &Hit) -> Option<u64>;
    fn pop(note: u64, returned: Option<&Value>);
    fn adopt(path: Option<u64>) -> Option<u64>;
    fn stack_of() -> usize;
    fn misnested(still_open: &'static Site);
    fn start(hit: &Hit) -> Option<u64>;
    fn end(note: u64);
    fn add_fields(hit: &Hit, range: OpenRange);
    fn mark(hit: &Hit);
    fn counter(hit: &Hit, sample: &Value);
}

/// By their places in the gate, which they keep for good.
static INSTALLED: [AtomicPtr<Plug>; OUTPUT_LIMIT] =
    [const { AtomicPtr::new(ptr::null_mut()) }; OUTPUT_LIMIT];
static WATCHER: Once<fn()> = Once::new();

impl Plug {
    /// For the output `O`.
    pub const fn new<O: Output>() -> Self {
        Self {
            detect: O::detect,
            attach: O::attach,
            register: |site| Box::leak(Box::new(SiteOf::<O>(O::register(site)))),
            exclude: O::exclude,
            name: O::name,
            window: O::window,
            flush: O::flush,
            path: O::path,
            enabled_changed: O::enabled_changed,
            filter_changes: O::filter_changes,
            abandon_ranges: O::abandon_ranges,
            release_thread: O::release_thread,
            forked: O::forked,
            chooses: O::CHOOSES,
            epoch: AtomicU32::new(0),
            attachment: Once::new(),
        }
    }

    /// Gives it a place in the gate, unless all are taken. The first call may wait for the
    /// loader, so make it before taking a lock of your own.
    pub fn install(&'static self) -> Option<usize> {
        let own = ptr::from_ref(self).cast_mut();
        for (place, slot) in INSTALLED.iter().enumerate().filter(|_| gate::COMPILED_IN) {
            match slot.compare_exchange(ptr::null_mut(), own, AcqRel, Acquire) {
                Ok(_) if place == 0 => hook_into_process(),
                Err(other) if other != own => continue,
                _ => {}
            }
            if self.chooses {
                gate::set_choosing(place);
            }
            return Some(place);
        }
        if gate::COMPILED_IN {
            crate::notice_once!("an output is left out: a program holds {OUTPUT_LIMIT} at most");
        }
        None
    }

    /// Starts or stops its events. Call [`announce`] afterwards, with no lock held.
    pub fn set_attached(&'static self, is_attached: bool) {
        if let Some(place) = self.install() {
            gate::set_attached(place, is_attached);
        }
    }

    /// While it is paused it hears of windows and names, but sites cost what they do idle.
    pub fn set_paused(&'static self, is_paused: bool) {
        if let Some(place) = self.install() {
            gate::set_paused(place, is_paused);
        }
    }

    /// Whether it takes events now.
    pub fn is_recording(&self) -> bool {
        gate::recording().filter_map(at).any(|plug| ptr::eq(plug, self))
    }
}

pub(crate) fn at(place: usize) -> Option<&'static Plug> {
    // SAFETY: a slot holds null or a `&'static Plug`.
    unsafe { INSTALLED.get(place)?.load(Acquire).as_ref() }
}

pub(crate) fn installed() -> impl Iterator<Item = &'static Plug> {
    (0..).map_while(at)
}

pub(crate) fn attached() -> impl Iterator<Item = &'static Plug> {
    gate::attached().filter_map(at)
}

/// Turns every output off, or on again.
pub fn set_enabled(is_enabled: bool) {
    gate::set_enabled(is_enabled);
    attached().for_each(|plug| (plug.enabled_changed)());
}

/// Has [`announce`] call `watcher`, for one who caches whether any output is attached.
pub fn watch(watcher: &'static fn()) {
    WATCHER.set_static(watcher);
}

/// Tells the watcher that an output has come or gone.
pub fn announce() {
    if let Some(watcher) = WATCHER.get() {
        watcher();
    }
}

fn hook_into_process() {
    #[cfg_attr(not(unix), allow(dead_code))]
    extern "C" fn in_child() {
        for plug in installed().filter(|plug| (plug.forked)()) {
            plug.epoch.fetch_add(1, Relaxed);
        }
    }
    #[cfg(unix)]
    // SAFETY: `Output::forked` does only what is safe straight after a fork.
    unsafe {
        libc::pthread_atfork(None, None, Some(in_child));
    }
    own_library::pin();
    Filter::get();
}
