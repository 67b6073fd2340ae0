//! Where events go. No output knows another.

mod absent;
pub(crate) mod observers;

#[cfg(all(
    feature = "itt",
    any(
        target_os = "linux",
        target_os = "macos",
        target_os = "windows",
        target_os = "freebsd",
        target_os = "openbsd"
    )
))]
pub(crate) mod itt;
#[cfg(not(all(
    feature = "itt",
    any(
        target_os = "linux",
        target_os = "macos",
        target_os = "windows",
        target_os = "freebsd",
        target_os = "openbsd"
    )
)))]
pub(crate) use absent::itt;

pub(crate) mod nvtx;

#[cfg(all(feature = "roctx", target_os = "linux"))]
pub(crate) mod roctx;
#[cfg(not(all(feature = "roctx", target_os = "linux")))]
pub(crate) use absent::roctx;

#[cfg(feature = "recorder")]
pub(crate) use crate::recorder::output as recorder;
#[cfg(not(feature = "recorder"))]
pub(crate) use absent::recorder;

use crate::{
    Value,
    device::Named,
    event::{hit::Hit, text::Text},
    forms::range::Started,
    stack::Frame,
};

/// One thread's connection to an output. What an output cannot show, it leaves at the default.
pub(crate) trait Output {
    /// Its bit in the gate.
    fn bit(&self) -> u8;

    /// Says whether a pop is owed.
    fn push(&mut self, _: &Hit, _: &mut Frame) -> bool {
        false
    }
    fn pop(&mut self, _: &Frame, _returned: Option<&Value>) {}
    #[inline(never)]
    fn push_out_of_line(&mut self, hit: &Hit, frame: &mut Frame) -> bool {
        self.push(hit, frame)
    }
    #[inline(never)]
    fn pop_out_of_line(&mut self, frame: &Frame, returned: Option<&Value>) {
        self.pop(frame, returned);
    }
    /// Whether a pop meant for one of these ranges could end the other.
    fn share_a_stack(&self, _: &Frame, _: &Frame) -> bool {
        true
    }

    /// Says whether an end is owed.
    fn start(&mut self, _: &Hit, _: &mut Started) -> bool {
        false
    }
    fn end(&mut self, _: &Started) {}

    fn mark(&mut self, _: &Hit) {}
    fn counter(&mut self, hit: &Hit, _sample: Value) {
        self.mark(hit);
    }

    fn name(&mut self, _: Named, _: &Text) {}
    /// The capture window has opened or closed.
    fn set_collecting(&mut self, _: bool) {}
}

pub(crate) struct Outputs {
    pub(crate) observers: observers::Observers,
    pub(crate) roctx: roctx::Roctx,
    pub(crate) itt: itt::Itt,
    pub(crate) nvtx: nvtx::Nvtx,
    pub(crate) recorder: recorder::Producer,
}

impl Outputs {
    pub(crate) const NEW: Self = Self {
        observers: observers::Observers::NEW,
        roctx: roctx::Roctx::NEW,
        itt: itt::Itt::NEW,
        nvtx: nvtx::Nvtx::NEW,
        recorder: recorder::Producer::NEW,
    };
}

/// Runs `$call` on each of `$outputs` whose bit is in `$mask`, with no dynamic dispatch.
macro_rules! each_output {
    ($outputs:expr, $mask:expr, |$output:ident| $call:expr) => {{
        let mask: u8 = $mask;
        each_output!(@ $outputs, mask, $output, $call, observers roctx itt nvtx recorder);
    }};
    (@ $outputs:expr, $mask:ident, $output:ident, $call:expr, $($field:ident)*) => {$(
        let $output = &mut $outputs.$field;
        if $mask & $output.bit() != 0 {
            $call;
        }
    )*};
}
pub(crate) use each_output;
