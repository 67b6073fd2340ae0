//! Where events go: nowhere, to the file, or to the flight recorder, which picks some for the file.

use super::{
    event::{Event, Shape},
    flight::Flight,
    out::Out,
    render::Renderer,
};
use gpu_range_core::text::words;
use gpu_range_trace::Table;

pub(crate) struct Timeline {
    pub(super) out: Out,
    pub(super) renderer: Renderer,
    pub(super) flight: Option<Box<Flight>>,
}

impl Timeline {
    /// Whether an event that comes now goes straight to the file.
    #[inline(always)]
    pub(super) fn is_direct(&self) -> bool {
        self.out.has_room() && self.flight.is_none()
    }

    #[inline(always)]
    pub(super) fn add(&mut self, event: Event, details: &[u64], table: &Table) {
        if self.out.is_wanted() && (!event.is_whole() || self.takes(event, details.iter().copied()))
        {
            self.renderer.write(&event, details, &mut self.out, table);
        }
    }

    /// The same for an event that `write` makes. It is of interest from `since` on.
    pub(super) fn add_text(
        &mut self,
        since: u64,
        [begin, end]: [u64; 2],
        write: impl FnOnce(&mut Vec<u8>),
    ) {
        let mut text = std::mem::take(&mut self.out.text);
        let start = text.len();
        write(&mut text);
        let shape = Shape::Text { bytes: text.len() - start, since };
        if !self.takes(Event { thread: 0, begin, end, shape }, words(&text[start..])) {
            text.truncate(start);
        }
        self.out.text = text;
    }

    #[inline(always)]
    fn takes(&mut self, event: Event, details: impl Iterator<Item = u64>) -> bool {
        self.flight.as_mut().is_none_or(|flight| flight.keep(event, details))
            && self.out.takes_event()
    }

    /// Writes what the flight recorder has picked since the last call, and says whether it has.
    pub(super) fn write_picked(&mut self, table: &Table) -> bool {
        let Self { out, renderer, flight: Some(flight) } = self else { return false };
        flight.give_picked(|event, details| {
            if out.takes_event() {
                renderer.write(event, details, out, table);
            }
        })
    }
}
