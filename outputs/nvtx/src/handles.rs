//! A site as the tool knows it.

use crate::{
    abi::{self, EventAttributes, Handle},
    layout::Layouts,
    names::{self, Purpose},
};
use gpu_range_core::{Color, Flag, Hit, Site, sys::Once};

pub(crate) struct Handles {
    pub(crate) domain: Handle,
    /// The attributes of a hit that adds nothing, built once.
    pub(crate) bare: EventAttributes,
    /// Whether its events may wait in a batch.
    pub(crate) can_wait: bool,
    /// It may open a batch or a window, or has a result, so its push and pop take extra steps.
    pub(crate) is_special: bool,
    /// `GPU_RANGE_BATCH=all`: it begins a batch wherever none is open.
    pub(crate) opens_any_batch: bool,
    pub(crate) layouts: Layouts,
    /// Where its values go as text, if the tool takes no typed ones.
    pub(crate) text_domain: Once<Handle>,
    /// The ids of its integer track and its float track.
    pub(crate) counters: [Once<Option<u64>>; 2],
    pub(crate) site: &'static Site,
}

impl Handles {
    pub(crate) fn register(site: &'static Site, opens_any_batch: bool) -> Self {
        let domain = names::handle(0, Purpose::Domain, site.domain());
        let category = names::handle(domain, Purpose::Category, site.category()) as u32;
        // Registered strings live for ever, so text that varies is never one.
        let varies = site.has(Flag::Formatted) || site.has(Flag::NamedPerHit);
        let label = names::handle(domain, Purpose::Label, (!varies).then(|| site.label()));
        let is_live = site.has(Flag::Batch) || site.has(Flag::Capture) || site.has(Flag::Returns);
        let (message_type, message) = match label {
            0 => (abi::MESSAGE_TYPE_ASCII, site.c_label().as_ptr().expose_provenance()),
            _ => (abi::MESSAGE_TYPE_REGISTERED, label),
        };
        let bare = EventAttributes {
            version: abi::VERSION,
            size: size_of::<EventAttributes>() as u16,
            category,
            color_type: abi::COLOR_ARGB,
            color: site.color().to_argb(),
            payload_type: 0,
            reserved0: 0,
            payload: 0,
            message_type,
            message,
        };
        Self {
            domain,
            bare,
            can_wait: label != 0 && !is_live,
            is_special: is_live || opens_any_batch,
            opens_any_batch,
            layouts: Layouts::new(domain, site.value_names()),
            text_domain: Once::new(),
            counters: Default::default(),
            site,
        }
    }

    /// With the hit's label and colour, and none of its values.
    #[inline]
    pub(crate) fn attributes(&self, hit: &Hit) -> EventAttributes {
        let mut event = EventAttributes { color: hit.color().to_argb(), ..self.bare };
        if let Some(label) = hit.own_label() {
            event.message_type = abi::MESSAGE_TYPE_ASCII;
            event.message = label.as_ptr().expose_provenance();
        }
        event
    }

    /// What follows the times of a batched event.
    #[inline]
    pub(crate) fn label_and_style(&self, color: Color) -> [u64; 2] {
        [self.bare.message as u64, u64::from(color.to_argb()) | u64::from(self.bare.category) << 32]
    }
}
