//! How an output joins the program.

use crate::{
    filter::Filter,
    gate::{self, OUTPUT_LIMIT},
    hit::Hit,
    named::Named,
    output::{Attachment, Output},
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

/// An output's `Site`, with its type erased. Each function that takes one needs one that the same
/// output's `register` gave.
pub(crate) type Erased = *const ();

/// An [`Output`]'s functions, and its state in the program. Keep it in a static.
pub struct Plug {
    pub(crate) push: unsafe fn(Erased, &Hit) -> Option<u64>,
    pub(crate) pop: unsafe fn(Erased, u64, Option<&Value>),
    /// Counts the times that it started afresh.
    pub(crate) epoch: AtomicU32,
    pub(crate) chooses: bool,
    pub(crate) stack_of: unsafe fn(Erased) -> usize,
    pub(crate) misnested: unsafe fn(Erased, &'static Site),
    pub(crate) register: fn(&'static Site) -> Erased,
    pub(crate) exclude: fn(&Site),
    pub(crate) detect: fn() -> Result<(), &'static str>,
    pub(crate) attach: fn() -> Option<Attachment>,
    pub(crate) release_thread: fn(),
    forked: fn() -> bool,
    pub(crate) attachment: Once<Attachment>,
    pub(crate) extras: Once<Extras>,
}

/// The functions that bare push/pop ranges do not need.
pub(crate) struct Extras {
    pub(crate) wants: unsafe fn(Erased) -> bool,
    pub(crate) start: unsafe fn(Erased, &Hit) -> Option<u64>,
    pub(crate) end: unsafe fn(Erased, u64),
    pub(crate) mark: unsafe fn(Erased, &Hit),
    pub(crate) counter: unsafe fn(Erased, &Hit, &Value),
    pub(crate) name: fn(Named, &Text),
    pub(crate) window: fn(bool),
    pub(crate) flush: fn(),
}

/// What a program uses, beyond bare push/pop ranges.
#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    /// The other kinds of event, names or windows.
    Extras,
    /// Those, and values.
    Values,
}

macro_rules! typed {
    ($function:ident($($argument:ident),*)) => {
        // SAFETY: the field is an `unsafe fn`, whose caller vouches for the type.
        |site $(, $argument)*| O::$function(unsafe { &*site.cast() } $(, $argument)*)
    };
}

impl Extras {
    const fn of<O: Output>() -> &'static Self {
        const {
            &Self {
                wants: typed!(wants()),
                start: typed!(start(hit)),
                end: typed!(end(note)),
                mark: typed!(mark(hit)),
                counter: typed!(counter(hit, sample)),
                name: O::name,
                window: O::window,
                flush: O::flush,
            }
        }
    }
}

/// By their places in the gate, which they keep for good.
static INSTALLED: [AtomicPtr<Plug>; OUTPUT_LIMIT] =
    [const { AtomicPtr::new(ptr::null_mut()) }; OUTPUT_LIMIT];
static WATCHER: Once<fn()> = Once::new();

impl Plug {
    /// For the output `O`.
    pub const fn new<O: Output>() -> Self {
        let mut plug = Self::lean::<O>();
        plug.extras = Once::with(Extras::of::<O>());
        plug
    }

    /// For an output that every program carries: it takes only bare push/pop ranges, and links no
    /// more, until [`link`](Self::link) is called.
    pub const fn lean<O: Output>() -> Self {
        Self {
            push: typed!(push(hit)),
            pop: typed!(pop(note, returned)),
            epoch: AtomicU32::new(0),
            chooses: O::CHOOSES,
            stack_of: typed!(stack_of()),
            misnested: typed!(misnested(still_open)),
            register: |site| Box::into_raw(Box::new(O::register(site))).cast(),
            exclude: O::exclude,
            detect: O::detect,
            attach: O::attach,
            release_thread: O::release_thread,
            forked: O::forked,
            attachment: Once::new(),
            extras: Once::new(),
        }
    }

    /// Completes a lean plug. Inlined with a constant, it links only that usage's code.
    ///
    /// # Safety
    /// The plug must have been made for `O`.
    #[inline(always)]
    pub unsafe fn link<O: Output>(&self, usage: Usage) {
        self.extras.set_static(Extras::of::<O>());
        if usage == Usage::Values {
            O::link_values();
        }
    }

    /// Gives it a place in the gate, unless all are taken. The first call may wait for the
    /// loader, so make it before taking a lock of your own.
    #[inline(never)]
    pub fn install(&'static self) -> Option<usize> {
        let own = ptr::from_ref(self).cast_mut();
        // Hidden from the compiler, which would write the loop out for each place.
        let slots = std::hint::black_box(&INSTALLED[..]);
        for (place, slot) in slots.iter().enumerate().filter(|_| gate::COMPILED_IN) {
            match slot.compare_exchange(ptr::null_mut(), own, AcqRel, Acquire) {
                Ok(_) if place == 0 => hook_into_process(),
                Err(other) if other != own => continue,
                _ => {}
            }
            return Some(place);
        }
        if gate::COMPILED_IN {
            crate::notice_once!("an output is left out: a program holds {OUTPUT_LIMIT} at most");
        }
        None
    }

    /// Starts or stops its events. Call [`announce`] afterwards, with no lock held.
    #[inline(never)]
    pub fn set_attached(&'static self, is_attached: bool) {
        self.install().into_iter().for_each(|place| gate::set_attached(place, is_attached));
    }

    /// While it is paused it hears of windows and names, but sites cost what they do idle.
    pub fn set_paused(&'static self, is_paused: bool) {
        self.install().into_iter().for_each(|place| gate::set_paused(place, is_paused));
    }

    /// Whether it takes events now.
    pub fn is_recording(&self) -> bool {
        gate::recording().filter_map(at).any(|plug| ptr::eq(plug, self))
    }
}

#[inline(never)]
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

pub(crate) fn attached_extras() -> impl Iterator<Item = &'static Extras> {
    attached().filter_map(|plug| plug.extras.get())
}

/// Has [`announce`] call `watcher`, for one who caches whether any output is attached.
pub fn watch(watcher: &'static fn()) {
    WATCHER.set_static(watcher);
}

/// Tells the watcher that an output has come or gone.
pub fn announce() {
    WATCHER.get().into_iter().for_each(|watcher| watcher());
}

#[inline(never)]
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
