//! The output of `gpu-range` for AMD's tools. Use it through that crate's feature `roctx`.
//!
//! They take names only, so values become part of the name.
#![warn(missing_docs)]

mod library;

use gpu_range_core::{
    Api, Attachment, Hit, Named, Output, Plug, Site, Value,
    sys::env,
    text::Text,
    tool::{CallKind, Phase, Tool},
};
use library::{CALLS, Calls};
use std::ffi::c_char;

/// Ranges and marks for rocprofv3, rocprof-sys and roctracer.
pub static PLUG: Plug = Plug::new::<Roctx>();

static AMD: Tool<0> = Tool::new();

/// Tells the note of a pushed range from the id of a started one.
const PUSHED: u64 = 1 << 63;

/// Calls `send` with the hit's name.
#[inline]
fn named<R>(hit: &Hit, send: impl FnOnce(*const c_char) -> R) -> R {
    let described;
    send(if hit.values().is_empty() {
        hit.label().as_ptr()
    } else {
        described = hit.describe();
        described.as_ptr()
    })
}

/// Opens a range with an id, unless the tool would mistake its end.
fn start(calls: &Calls, hit: &Hit, phase: Phase) -> Option<u64> {
    if phase != Phase::Collecting && (calls.is_deaf_while_paused || calls.ignores_range_ids) {
        return None;
    }
    // SAFETY: the name is a C string, which the tool copies.
    AMD.call(AMD.kind_now(CallKind::Start), || named(hit, |name| unsafe { (calls.start)(name) }))
}

/// For a tool that misses pops while it is paused.
#[cold]
fn pop_if_heard(calls: &Calls, stranded: u32) {
    if stranded == AMD.stranded() {
        AMD.steady(|phase| if phase == Phase::Collecting { pop(calls) } else { AMD.strand() });
    }
}

fn pop(calls: &Calls) {
    AMD.call(CallKind::Pop, || (calls.pop)());
}

fn stop(calls: &Calls, id: u64) {
    AMD.call(CallKind::End, || (calls.stop)(id));
}

fn mark(hit: &Hit) {
    let Some(calls) = CALLS.get() else { return };
    // SAFETY: the name is a C string, which the tool copies.
    let mark = || named(hit, |name| unsafe { (calls.mark)(name) });
    AMD.call(AMD.kind_now(CallKind::Mark), mark);
}

/// One end of a start/end range, for a tool that would take it for a push/pop one.
fn mark_edge(hit: &Hit, edge: &str) {
    let label = Text::format(format_args!("{} ({edge})", hit.label().as_str()));
    mark(&hit.with_label(Some(&label)));
}

struct Roctx;

impl Output for Roctx {
    type Site = &'static Site;

    fn detect() -> Result<(), &'static str> {
        library::detect()
    }

    fn attach() -> Option<Attachment> {
        let attachment = library::attach();
        if CALLS.get().is_some_and(|calls| calls.resume.is_some()) {
            AMD.follow_pauses(env::switch("ROCPROF_SELECTED_REGIONS") == Some(true));
        }
        Some(attachment)
    }

    fn register(site: &'static Site) -> &'static Site {
        site
    }

    /// A push made while the tool is paused is not stacked, so its pop would close an outer range.
    /// Yet other code may have resumed the tool unseen. A range with an id is right in both cases.
    fn push(_: &Self::Site, hit: &Hit) -> Option<u64> {
        let calls = CALLS.get()?;
        AMD.steady(|phase| {
            if phase != Phase::Collecting || calls.pauses_itself {
                return start(calls, hit, phase);
            }
            // SAFETY: the name is a C string, which the tool copies.
            AMD.call(CallKind::Push, || named(hit, |name| unsafe { (calls.push)(name) }))?;
            Some(PUSHED | u64::from(AMD.stranded()))
        })
    }

    fn pop(_: &Self::Site, note: u64, _: Option<&Value>) {
        let Some(calls) = CALLS.get() else { return };
        if note & PUSHED == 0 {
            stop(calls, note);
        } else if calls.is_deaf_while_paused {
            pop_if_heard(calls, note as u32);
        } else {
            pop(calls);
        }
    }

    fn start(_: &Self::Site, hit: &Hit) -> Option<u64> {
        let calls = CALLS.get()?;
        if calls.ignores_range_ids {
            mark_edge(hit, "start");
            return Some(0);
        }
        AMD.steady(|phase| start(calls, hit, phase))
    }

    fn end(site: &Self::Site, id: u64) {
        match CALLS.get() {
            Some(calls) if !calls.ignores_range_ids => stop(calls, id),
            _ => mark_edge(&Hit::new(site, &[]), "end"),
        }
    }

    fn mark(_: &Self::Site, hit: &Hit) {
        mark(hit);
    }

    fn name(named: Named, name: &Text) {
        let (Some(calls), name) = (CALLS.get(), name.as_ptr()) else { return };
        // SAFETY: the name is a C string, and the tool only compares ids and handles.
        let give = || unsafe {
            match named {
                Named::Thread => calls.name_thread.map(|set| set(name)),
                Named::Device(ordinal) => calls.name_device.map(|set| set(name, ordinal as i32)),
                Named::Stream(Api::Hip, handle) => calls.name_stream.map(|set| set(name, handle)),
                Named::Stream(Api::Cuda, _) => None,
            }
        };
        AMD.call(AMD.kind_now(CallKind::Name), give);
    }

    fn window(is_open: bool) {
        let Some(Calls { pause: Some(pause), resume: Some(resume), .. }) = CALLS.get() else {
            return;
        };
        // No call says whether it is paused.
        AMD.window(is_open, || false, &|is_open| {
            // Others may have paused it, and a second pause aborts it. A second resume does
            // nothing, unless the tool was asked to count them.
            if is_open || env::switch("ROCPROF_SELECTED_REGIONS_REF_COUNT") != Some(true) {
                resume(0);
            }
            if !is_open {
                pause(0);
            }
        });
    }

    fn forked() -> bool {
        AMD.forked();
        false
    }
}
