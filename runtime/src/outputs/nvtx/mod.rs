//! NVIDIA's tools.

mod abi;
mod batch;
mod handshake;
mod live;
mod registry;
mod schema;
mod table;

pub(crate) use handshake::attach;
pub(crate) use registry::Site;

use super::Output;
use crate::{
    Value,
    control::gate,
    device::{Api, Named},
    event::{
        hit::{self, Hit},
        text::Text,
    },
    forms::range::Started,
    site::Trait,
    stack::Frame,
    sys::thread_id,
};
use batch::{Batch, Stamp};
use schema::Role;
use std::sync::Arc;

/// How a range was opened, which is how it must be closed.
#[derive(Clone, Copy)]
pub(crate) enum Pushed {
    /// With a twin in the text domain, if the flag is set.
    Live(bool),
    Stamped(Stamp),
}

impl Pushed {
    pub(crate) const NOTHING: Self = Self::Live(false);
}

pub(crate) struct Nvtx {
    batch: Batch,
}

impl Nvtx {
    pub(crate) const NEW: Self = Self { batch: Batch::NEW };

    /// Opens the range without calling the tool, if it is inside a `batch` and can wait.
    #[inline(always)]
    pub(crate) fn stamp(&mut self, hit: &Hit) -> Option<Pushed> {
        self.batch.begin(hit).map(Pushed::Stamped)
    }

    /// Closes the range if it was stamped, and says whether it was.
    #[inline(always)]
    pub(crate) fn unstamp(&mut self, frame: &Frame) -> bool {
        let Pushed::Stamped(stamp) = frame.nvtx else { return false };
        self.batch.end(frame.site, stamp);
        true
    }

    pub(crate) fn flush(&mut self) {
        self.batch.flush();
    }

    pub(crate) fn window_ticket(&mut self) -> Arc<()> {
        self.batch.ticket()
    }
}

/// Pops with the result as a payload, and says whether the tool could take that.
fn pop_with(site: &'static crate::Site, returned: Value) -> bool {
    live::with_payloads(site, Role::Returned, &[Some(returned)], |payloads| {
        let (Some(payloads), Some(pop)) = (payloads, table::pop_with()) else {
            let text = hit::describe(site.label(), [("return", returned)].into_iter());
            live::mark_as_text(&Hit::new(site, &[]), &text);
            return false;
        };
        // SAFETY: the domain is the tool's, and the payloads outlive the call.
        unsafe { pop(site.nvtx.domain, payloads.as_ptr(), payloads.len()) };
        true
    })
}

impl Output for Nvtx {
    #[inline(always)]
    fn bit(&self) -> u8 {
        if cfg!(feature = "nvtx") { gate::NVTX } else { 0 }
    }

    #[inline]
    fn push(&mut self, hit: &Hit, frame: &mut Frame) -> bool {
        // When NVTX records alone, the stack has tried this already.
        if gate::outputs() != gate::NVTX
            && let Some(stamped) = self.stamp(hit)
        {
            frame.nvtx = stamped;
            return true;
        }
        let (Some(push), Some(_)) = (table::push(), table::pop()) else { return false };
        // SAFETY: the domain is the tool's, and the attributes outlive the call.
        let (_, has_more) =
            live::with_attributes(hit, |event| unsafe { push(hit.site.nvtx.domain, event) });
        let has_twin = has_more && live::text_domain() != 0;
        if has_twin {
            // SAFETY: as above.
            live::with_text(hit, &hit.describe(), |event| unsafe {
                push(live::text_domain(), event)
            });
        }
        frame.nvtx = Pushed::Live(has_twin);
        if hit.site.is(Trait::Batch) {
            self.batch.open_root();
        }
        true
    }

    #[inline]
    fn pop(&mut self, frame: &Frame, returned: Option<&Value>) {
        let (site, Pushed::Live(has_twin)) = (frame.site, frame.nvtx) else {
            self.unstamp(frame);
            return;
        };
        if site.is(Trait::Batch) {
            self.batch.close_root();
        }
        // Under `nsys -c nvtx`, this very pop may close the window.
        if site.is(Trait::Batch) || site.is(Trait::Capture) {
            self.batch.flush();
        }
        let Some(pop) = table::pop() else { return };
        if has_twin {
            // SAFETY: the domain is the tool's.
            unsafe { pop(live::text_domain()) };
        }
        if !returned.is_some_and(|value| pop_with(site, *value)) {
            // SAFETY: the domain is the tool's.
            unsafe { pop(site.nvtx.domain) };
        }
    }

    fn share_a_stack(&self, a: &Frame, b: &Frame) -> bool {
        match (a.nvtx, b.nvtx) {
            (Pushed::Live(true), Pushed::Live(true)) | (Pushed::Stamped(_), Pushed::Stamped(_)) => {
                true
            }
            _ => a.site.nvtx.domain == b.site.nvtx.domain,
        }
    }

    fn start(&mut self, hit: &Hit, range: &mut Started) -> bool {
        let (Some(start), Some(_)) = (table::start(), table::end()) else { return false };
        // SAFETY: the domain is the tool's, and the attributes outlive the call.
        let (id, has_more) =
            live::with_attributes(hit, |event| unsafe { start(hit.site.nvtx.domain, event) });
        range.nvtx = id;
        if has_more {
            live::mark_as_text(hit, &hit.describe());
        }
        true
    }

    fn end(&mut self, range: &Started) {
        if let Some(end) = table::end() {
            // SAFETY: the domain and the id are the tool's.
            unsafe { end(range.site.nvtx.domain, range.nvtx) };
        }
    }

    fn mark(&mut self, hit: &Hit) {
        let Some(mark) = table::mark() else { return };
        // SAFETY: the domain is the tool's, and the attributes outlive the call.
        let ((), has_more) =
            live::with_attributes(hit, |event| unsafe { mark(hit.site.nvtx.domain, event) });
        if has_more {
            live::mark_as_text(hit, &hit.describe());
        }
    }

    fn counter(&mut self, hit: &Hit, sample: Value) {
        let (kind, bits) = sample.sample();
        match (registry::counter(hit.site, kind), table::sample()) {
            // SAFETY: the domain and the id are the tool's, and the counter is one word wide.
            (Some(id), Some(sample)) => unsafe { sample(hit.site.nvtx.domain, id, &bits, 8) },
            _ => self.mark(hit),
        }
    }

    fn name(&mut self, named: Named, name: &Text) {
        let name = name.as_ptr();
        // SAFETY: the name is a C string, and the tool only compares ids and handles.
        unsafe {
            match named {
                Named::Thread => table::name_os_thread().map(|set| set(thread_id::of_os(), name)),
                Named::Device(ordinal) => table::name_device().map(|set| set(ordinal as i32, name)),
                Named::Stream(Api::Cuda, handle) => {
                    table::name_stream().map(|set| set(handle, name))
                }
                Named::Stream(Api::Hip, _) => None,
            };
        }
    }
}
