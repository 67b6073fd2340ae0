//! A site as the tool knows it.

use crate::{
    abi::{self, EventAttributes, Handle},
    names::{self, Purpose, Told},
    schema::Role,
};
use gpu_range_core::{Color, Flag, Hit, Site, Table, sys::Once};

/// What is registered for one role and set of value types. A generic function may have several.
pub(crate) struct Typed {
    pub(crate) role: Role,
    pub(crate) signature: [u64; 2],
    /// For the numbers and the first string. `None` if the tool refused.
    pub(crate) schema: Option<&'static Told>,
    pub(crate) further_strings: Vec<u64>,
}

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
    /// For its batched ranges and marks, where they have no values.
    pub(crate) bare_schemas: [Once<Told>; 2],
    /// The first of those, once a range has been stamped, and the words that then follow its times.
    pub(crate) stamped_as: Once<Told>,
    pub(crate) bare_label_and_style: [u64; 2],
    pub(crate) typed: Table<Typed>,
    /// The ids of its integer track and its float track.
    pub(crate) counters: [Once<Told>; 2],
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
            bare_label_and_style: label_and_style(&bare, site.color()),
            bare,
            can_wait: label != 0 && !is_live,
            is_special: is_live || opens_any_batch,
            opens_any_batch,
            bare_schemas: Default::default(),
            stamped_as: Once::new(),
            typed: Table::new(),
            counters: Default::default(),
            site,
        }
    }

    /// What `place` keeps of the tool's answer to this name, unless it refused.
    #[inline]
    pub(crate) fn told(
        &self,
        place: &Once<Told>,
        tell: impl FnOnce(Handle) -> &'static Told,
    ) -> Option<&'static Told> {
        let told = place.get().unwrap_or_else(|| {
            let told = tell(self.domain);
            place.set_static(told);
            told
        });
        (told.answer() != 0).then_some(told)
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
        label_and_style(&self.bare, color)
    }
}

#[inline]
fn label_and_style(bare: &EventAttributes, color: Color) -> [u64; 2] {
    [bare.message as u64, u64::from(color.to_argb()) | u64::from(bare.category) << 32]
}
