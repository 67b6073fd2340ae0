//! A site as one output knows it.

use crate::{
    gate,
    plug::{self, Plug, RegisteredSite},
    site::Site,
    value::Value,
};
use std::{
    ptr,
    sync::atomic::Ordering::{Acquire, Relaxed, Release},
};

pub(crate) struct Binding {
    pub(crate) plug: &'static Plug,
    pub(crate) site: &'static Site,
    pub(crate) output: &'static dyn RegisteredSite,
    epoch: u32,
}

// A range holds one, and must not cost the user's future its unwind safety.
impl std::panic::RefUnwindSafe for Binding {}

impl Binding {
    /// False once the output has started afresh: it then hears no more of this binding.
    #[inline]
    pub(crate) fn is_current(&self) -> bool {
        self.epoch == self.plug.epoch.load(Relaxed)
    }

    #[inline]
    pub(crate) fn pop(&self, note: u64, returned: Option<&Value>) {
        if self.is_current() {
            self.output.pop(note, returned);
        }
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
        binding.filter(|binding| binding.is_current())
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
                &*Box::leak(Box::new(Self { plug, output: (plug.register)(site), epoch, site }));
            site.bindings.get(place)?.store(ptr::from_ref(new).cast_mut().cast(), Release);
            Some(new)
        })
    }
}
