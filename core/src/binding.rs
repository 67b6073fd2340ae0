//! A site as one output knows it.

use crate::{
    gate,
    hit::Hit,
    plug::{self, Erased, Extras, Plug},
    site::Site,
    value::Value,
};
use std::{
    ptr,
    sync::atomic::Ordering::{Acquire, Relaxed, Release},
};

pub(crate) struct Binding {
    pub(crate) plug: &'static Plug,
    /// What the plug's `register` gave.
    state: Erased,
    epoch: u32,
    pub(crate) site: &'static Site,
}

// SAFETY: the state is an `Output::Site`, which is `Sync`.
unsafe impl Sync for Binding {}

/// Declares methods that call the function of the same name in the table that `$find` gives.
macro_rules! calls {
    ($($find:ident $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[inline]
        pub(crate) fn $name(&self, $($argument: $type),*) -> $result {
            // SAFETY: the state is what this plug's `register` gave.
            self.$find().map(|table| unsafe { (table.$name)(self.state, $($argument),*) }).unwrap_or_default()
        }
    )*};
}

impl Binding {
    calls! {
        any_plug push(hit: &Hit) -> Option<u64>;
        current_plug pop(note: u64, returned: Option<&Value>) -> ();
        any_plug stack_of() -> usize;
        any_plug misnested(still_open: &'static Site) -> ();
        extras start(hit: &Hit) -> Option<u64>;
        extras end(note: u64) -> ();
        extras mark(hit: &Hit) -> ();
        extras counter(hit: &Hit, sample: &Value) -> ();
    }

    #[inline]
    pub(crate) fn wants(&self) -> bool {
        // SAFETY: as for the other calls.
        self.plug.extras.get().is_none_or(|extras| unsafe { (extras.wants)(self.state) })
    }

    #[inline]
    fn any_plug(&self) -> Option<&'static Plug> {
        Some(self.plug)
    }

    /// `None` once the output has started afresh.
    #[inline]
    fn current_plug(&self) -> Option<&'static Plug> {
        (self.epoch == self.plug.epoch.load(Relaxed)).then_some(self.plug)
    }

    #[inline]
    fn extras(&self) -> Option<&'static Extras> {
        self.current_plug()?.extras.get()
    }

    /// The site's binding to each output that records now.
    #[inline]
    pub(crate) fn all(site: &'static Site) -> impl Iterator<Item = &'static Self> {
        gate::recording()
            .filter_map(move |place| Self::get(site, place).or_else(|| Self::register(site, place)))
    }

    /// The same where that is one output, which has the site already. Nearly every event finds this.
    #[inline]
    pub(crate) fn sole(site: &Site) -> Option<&'static Self> {
        Self::get(site, gate::recording().sole()?)
    }

    #[inline]
    fn get(site: &Site, place: usize) -> Option<&'static Self> {
        // SAFETY: the pointer is null, or one that `register` published and that is never freed.
        let binding = unsafe { site.bindings.get(place)?.load(Acquire).cast::<Self>().as_ref() };
        binding.filter(|binding| binding.current_plug().is_some())
    }

    #[cold]
    #[inline(never)]
    fn register(site: &'static Site, place: usize) -> Option<&'static Self> {
        // Where another thread is stuck in the tool, this one registers the site again.
        let _turn = site.registering.acquire();
        Self::get(site, place).or_else(|| {
            let plug = plug::at(place)?;
            let epoch = plug.epoch.load(Relaxed);
            let new =
                &*Box::leak(Box::new(Self { plug, state: (plug.register)(site), epoch, site }));
            site.bindings.get(place)?.store(ptr::from_ref(new).cast_mut().cast(), Release);
            Some(new)
        })
    }
}
