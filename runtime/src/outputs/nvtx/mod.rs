//! NVIDIA's tools.

mod abi;
mod batch;
mod handshake;
mod live;
mod registry;
mod schema;
mod table;
mod version;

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
        value::{Kind, OwnedValue},
    },
    forms::range::Started,
    site::Trait,
    stack::Frame,
    sys::thread_id,
};
use batch::{Batch, Stamp};
use smallvec::SmallVec;
use std::sync::Arc;

/// How a range was opened, which is how it must be closed.
#[derive(Clone, Copy)]
pub(crate) enum Pushed {
    Live,
    /// Live, with a twin in the text domain.
    Twinned,
    /// Live, with its arguments held back for the pop.
    Holding,
    Stamped(Stamp),
}

pub(crate) struct Nvtx {
    batch: Batch,
    /// The arguments of the C calls in progress. nsys drops a pop's payload if the push had one,
    /// so they go with the result.
    held: Vec<Option<OwnedValue>>,
}

impl Nvtx {
    pub(crate) const NEW: Self = Self { batch: Batch::NEW, held: Vec::new() };

    /// Opens the range without calling the tool, if it is inside a `batch` and can wait.
    #[inline(always)]
    pub(crate) fn stamp(&mut self, hit: &Hit, frame: &mut Frame) -> bool {
        self.batch.begin(hit).map(|stamp| frame.nvtx = Pushed::Stamped(stamp)).is_some()
    }

    /// Closes the range if it was stamped, and says whether it was.
    #[inline(always)]
    pub(crate) fn unstamp(&mut self, frame: &Frame) -> bool {
        let Pushed::Stamped(stamp) = frame.nvtx else { return false };
        self.batch.end(frame.site, stamp);
        true
    }

    #[inline(never)]
    fn stamp_out_of_line(&mut self, hit: &Hit, frame: &mut Frame) -> bool {
        self.stamp(hit, frame)
    }

    pub(crate) fn flush(&mut self) {
        self.batch.flush();
    }

    pub(crate) fn window_ticket(&mut self) -> Arc<()> {
        self.batch.ticket()
    }

    /// Pushes a range that is special, or has a label or values of its own.
    #[inline(never)]
    fn push_unusual(
        &mut self,
        hit: &Hit,
        frame: &mut Frame,
        send: &impl Fn(&abi::EventAttributes),
    ) {
        if hit.site.is(Trait::Batch) {
            self.batch.open_root();
        }
        let can_hold = hit.site.is(Trait::Returns)
            && table::pop_with().is_some()
            && (hit.values.is_empty() || live::with_payloads(hit.site, hit.values, &mut |_| ()));
        if can_hold {
            self.held.extend(hit.values.iter().map(|value| value.map(OwnedValue::new)));
            frame.nvtx = Pushed::Holding;
            send(&live::attributes(hit));
        } else if live::with_attributes(hit, send) && live::push_as_text(hit) {
            frame.nvtx = Pushed::Twinned;
        }
    }

    /// Pops a range that is special or not plainly live. Says whether the plain pop is still due.
    #[inline(never)]
    fn pop_unusual(&mut self, frame: &Frame, returned: Option<&Value>) -> bool {
        let site = frame.site;
        if site.is(Trait::Batch) {
            self.batch.close_root();
        }
        // Under `nsys -c nvtx`, this very pop may close the window.
        if site.is(Trait::Batch) || site.is(Trait::Capture) {
            self.batch.flush();
        }
        match frame.nvtx {
            Pushed::Live => {}
            Pushed::Stamped(_) => return !self.unstamp(frame),
            // SAFETY: the domain is the tool's.
            Pushed::Twinned => _ = table::pop().map(|pop| unsafe { pop(live::text_domain()) }),
            Pushed::Holding => {
                let first = self.held.len().saturating_sub(site.spec.value_names.len() - 1);
                let arguments =
                    self.held[first..].iter().map(|value| value.as_ref().map(OwnedValue::get));
                let values: SmallVec<[_; 8]> = arguments.chain([returned.copied()]).collect();
                let is_popped = values.iter().any(Option::is_some)
                    && live::with_payloads(site, &values, &mut |payloads| {
                        // SAFETY: the domain is the tool's, and the payloads outlive the call.
                        table::pop_with().map(|pop| unsafe {
                            pop(site.nvtx.domain, payloads.as_ptr(), payloads.len())
                        });
                    });
                drop(values);
                self.held.truncate(first);
                if is_popped {
                    return false;
                }
            }
        }
        if let Some(value) = returned {
            let text = hit::describe(site.label(), [("return", *value)].into_iter());
            live::mark_as_text(&Hit::new(site, &[]), &text);
        }
        true
    }
}

impl Output for Nvtx {
    #[inline(always)]
    fn bit(&self) -> u8 {
        if cfg!(feature = "nvtx") { gate::NVTX } else { 0 }
    }

    #[inline(always)]
    fn push(&mut self, hit: &Hit, frame: &mut Frame) -> bool {
        // Where NVTX records alone, the stack has tried this already.
        if frame.outputs != gate::NVTX && self.stamp_out_of_line(&{ *hit }, frame) {
            return true;
        }
        let (Some(push), Some(_)) = (table::push(), table::pop()) else { return false };
        let site = &hit.site.nvtx;
        // SAFETY: the domain is the tool's, and the attributes outlive the call.
        let send = |event: &abi::EventAttributes| _ = unsafe { push(site.domain, event) };
        match &site.bare_event {
            Some(event) if hit.is_bare() && !site.is_special => send(event),
            // Lending a copy lets a site with no values keep its hit in registers.
            _ if hit.values.is_empty() => {
                self.push_unusual(&Hit { values: &[], ..*hit }, frame, &send)
            }
            _ => self.push_unusual(hit, frame, &send),
        }
        true
    }

    #[inline(always)]
    fn pop(&mut self, frame: &Frame, returned: Option<&Value>) {
        let site = frame.site;
        let is_plain = matches!(frame.nvtx, Pushed::Live) && !site.nvtx.is_special;
        if (is_plain || self.pop_unusual(frame, returned))
            && let Some(pop) = table::pop()
        {
            // SAFETY: the domain is the tool's.
            unsafe { pop(site.nvtx.domain) };
        }
    }

    fn share_a_stack(&self, a: &Frame, b: &Frame) -> bool {
        match (a.nvtx, b.nvtx) {
            (Pushed::Twinned, Pushed::Twinned) | (Pushed::Stamped(_), Pushed::Stamped(_)) => true,
            _ => a.site.nvtx.domain == b.site.nvtx.domain,
        }
    }

    fn start(&mut self, hit: &Hit, range: &mut Started) -> bool {
        let (Some(start), Some(_)) = (table::start(), table::end()) else { return false };
        let has_more = live::with_attributes(hit, |event| {
            // SAFETY: the domain is the tool's, and the attributes outlive the call.
            range.nvtx = unsafe { start(hit.site.nvtx.domain, event) };
        });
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
        let has_more =
            live::with_attributes(hit, |event| unsafe { mark(hit.site.nvtx.domain, event) });
        if has_more {
            live::mark_as_text(hit, &hit.describe());
        }
    }

    fn counter(&mut self, hit: &Hit, sample: Value) {
        let (kind, bits) = match sample.sample() {
            (Kind::U64, bits) if i64::try_from(bits).is_err() => Value::F64(bits as f64).word(),
            (Kind::U64, bits) => (Kind::I64, bits),
            word => word,
        };
        let domain = hit.site.nvtx.domain;
        // SAFETY: the domain and the id are the tool's.
        let sent = registry::counter(hit.site, kind).and_then(|id| unsafe {
            match kind {
                Kind::F64 => {
                    table::sample_float().map(|send| send(domain, id, f64::from_bits(bits)))
                }
                _ => table::sample_integer().map(|send| send(domain, id, bits as i64)),
            }
        });
        if sent.is_none() {
            self.mark(hit);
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
