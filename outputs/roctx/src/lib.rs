//! The output of `gpu-range` for AMD's tools. Use it through that crate's feature `roctx`.
//!
//! They take names only, so values become part of the name.
#![warn(missing_docs)]

mod library;

use gpu_range_core::{
    Api, Attachment, Hit, Named, Output, Plug, Site, Value, sys::env, text::Text,
};
use library::{CALLS, Calls};
use std::{
    ffi::c_char,
    sync::{
        PoisonError, RwLock,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

/// Ranges and marks for rocprofv3, rocprof-sys and roctracer.
pub static PLUG: Plug = Plug::lean::<Roctx>();

/// Links what this usage needs.
#[inline(always)]
pub fn link(usage: gpu_range_core::Usage) {
    // SAFETY: it was made for that type.
    unsafe { PLUG.link::<Roctx>(usage) };
}

/// A push made while the tool is paused is not stacked, so its pop would close an outer range.
/// Holding this lock keeps a pause from falling between the check and the push.
static IS_PAUSED: RwLock<bool> = RwLock::new(false);
/// Spares the lock in programs that never open a capture window.
static MAY_PAUSE: AtomicBool = AtomicBool::new(false);

/// Calls `send` with the hit's name, unless the tool is paused.
#[inline]
fn send<R>(hit: &Hit, send: impl FnOnce(&Calls, *const c_char) -> R) -> Option<R> {
    let calls = CALLS.get()?;
    let is_paused =
        MAY_PAUSE.load(SeqCst).then(|| IS_PAUSED.read().unwrap_or_else(PoisonError::into_inner));
    if is_paused.as_deref() == Some(&true) {
        None
    } else if hit.values().is_empty() {
        Some(send(calls, hit.label().as_ptr()))
    } else {
        Some(send(calls, hit.describe().as_ptr()))
    }
}

fn mark(hit: &Hit) {
    // SAFETY: the name is a C string, which the tool copies.
    send(hit, |calls, name| unsafe { (calls.mark)(name) });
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
        if CALLS.get().is_some_and(|calls| calls.resume.is_some())
            && env::switch(c"ROCPROF_SELECTED_REGIONS") == Some(true)
            && !MAY_PAUSE.swap(true, SeqCst)
        {
            *IS_PAUSED.write().unwrap_or_else(PoisonError::into_inner) = true;
        }
        Some(attachment)
    }

    fn register(site: &'static Site) -> &'static Site {
        site
    }

    fn push(_: &Self::Site, hit: &Hit) -> Option<u64> {
        // SAFETY: the name is a C string, which the tool copies.
        send(hit, |calls, name| unsafe { (calls.push)(name) }).map(|_| 0)
    }

    fn pop(_: &Self::Site, _: u64, _: Option<&Value>) {
        CALLS.get().map(|calls| (calls.pop)());
    }

    fn start(_: &Self::Site, hit: &Hit) -> Option<u64> {
        if CALLS.get()?.ignores_range_ids {
            mark_edge(hit, "start");
            return Some(0);
        }
        // SAFETY: the name is a C string, which the tool copies.
        send(hit, |calls, name| unsafe { (calls.start)(name) })
    }

    fn end(site: &Self::Site, id: u64) {
        match CALLS.get() {
            Some(calls) if !calls.ignores_range_ids => (calls.stop)(id),
            _ => mark_edge(&Hit::new(site, &[]), "end"),
        }
    }

    fn mark(_: &Self::Site, hit: &Hit) {
        mark(hit);
    }

    fn name(named: Named, name: &Text) {
        let (Some(calls), name) = (CALLS.get(), name.as_ptr()) else { return };
        // SAFETY: the name is a C string, and the tool only compares ids and handles.
        unsafe {
            match named {
                Named::Thread => calls.name_thread.map(|set| set(name)),
                Named::Device(ordinal) => calls.name_device.map(|set| set(name, ordinal as i32)),
                Named::Stream(Api::Hip, handle) => calls.name_stream.map(|set| set(name, handle)),
                Named::Stream(Api::Cuda, _) => None,
            };
        }
    }

    /// An opening comes first, so no pause finds the tool paused already, which would abort it.
    fn window(is_open: bool) {
        let Some(Calls { pause: Some(pause), resume: Some(resume), .. }) = CALLS.get() else {
            return;
        };
        MAY_PAUSE.store(true, SeqCst);
        let mut is_paused = IS_PAUSED.write().unwrap_or_else(PoisonError::into_inner);
        if is_open {
            resume(0)
        } else {
            pause(0)
        };
        *is_paused = !is_open;
    }
}
