//! Takes events, and sees them to the file.

use super::{
    event::Event,
    flows::{Flows, Visit},
    out::Out,
    render::Renderer,
};
use gpu_range_trace::Table;

pub(super) struct Timeline {
    pub(super) out: Out,
    pub(super) renderer: Renderer,
    pub(super) flows: Flows,
}

impl Timeline {
    pub(super) fn new(out: Out) -> Self {
        Self { out, renderer: Renderer::default(), flows: Flows::default() }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, event: Event, details: &[u64], table: &Table) {
        if self.out.is_wanted() {
            self.renderer.write(&event, details, &mut self.out, table);
        }
    }

    pub(super) fn visit(&mut self, visit: Visit) {
        self.flows.add(visit);
    }
}
