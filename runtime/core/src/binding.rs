//! A site as one output knows it.

use crate::{
    gate,
    hit::Hit,
    plug::{self, Erased, Plug},
    site::Site,
    value::Value,
};
use std::{
    panic::RefUnwindSafe,
    sync::atomic::Ordering::{AcqRel, Acquire, Relaxed},
};

pub(crate) struct Binding {
    pub(crate) plug: &'static Plug,
    /// What the plug's `register` gave.
    state: Box<Erased>,
    epoch: u32,
    pub(crate) site: &'static Site,
}

/// Declares methods that call the plug's function of the same name, if `$condition` holds.
macro_rules! calls {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty $(, if $condition:ident)?;)*) => {$(
        #[inline]
        pub(crate) fn $name(&'static self, $($argument: $type),*) -> $result {
            $(if !self.$condition() { return; })?
            // SAFETY: the state is what this plug's `register` gave.
            unsafe { (self.plug.$name)(&*self.state, $($argument),*) }
        }
    )*};
}

impl Binding {
    calls! {
        wants() -> bool;
        push(hit: &Hit) -> Option<u64>;
        pop(note: u64, returned: Option<&Value>) -> (), if is_current;
        stack_of() -> usize;
        misnested(still_open: &'static Site) -> ();
        start(hit: &Hit) -> Option<u64>;
        end(note: u64) -> (), if is_current;
        mark(hit: &Hit) -> ();
        counter(hit: &Hit, sample: &Value) -> ();
    }

    #[inline]
    fn is_current(&self) -> bool {
        self.epoch == self.plug.epoch.load(Relaxed)
    }

    /// The site's binding to each output that records now.
    #[inline]
    pub(crate) fn all(site: &'static Site) -> impl Iterator<Item = &'static Self> {
        gate::recording()
            .filter_map(move |place| Self::get(site, place).or_else(|| Self::register(site, place)))
    }

    #[inline]
    fn get(site: &Site, place: usize) -> Option<&'static Self> {
        // SAFETY: the pointer is null, or one that `register` published and that is never freed.
        let binding = unsafe { site.bindings[place].load(Acquire).cast::<Self>().as_ref() };
        binding.filter(|binding| binding.is_current())
    }

    #[cold]
    #[inline(never)]
    fn register(site: &'static Site, place: usize) -> Option<&'static Self> {
        let (plug, slot) = (plug::at(place)?, site.bindings.get(place)?);
        let (old, epoch) = (slot.load(Acquire), plug.epoch.load(Relaxed));
        if let Some(binding) = Self::get(site, place) {
            return Some(binding);
        }
        let new = Box::into_raw(Box::new(Self { plug, state: (plug.register)(site), epoch, site }));
        if slot.compare_exchange(old, new.cast(), AcqRel, Acquire).is_err() {
            // SAFETY: another thread came first, so this one was never shared.
            drop(unsafe { Box::from_raw(new) });
        }
        Self::get(site, place)
    }
}

// A range keeps its future's auto traits. No output may panic, so none is left half changed.
impl RefUnwindSafe for Binding {}
