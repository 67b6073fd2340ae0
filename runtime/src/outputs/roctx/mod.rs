//! AMD's tools. They take names only, so values become part of the name.

mod library;

pub(crate) use library::attach;

use super::Output;
use crate::{
    Value,
    control::gate,
    device::{Api, Named},
    event::{hit::Hit, text::Text},
    forms::range::Started,
    stack::Frame,
};
use library::{CALLS, Calls};
use std::{
    ffi::c_char,
    sync::{
        PoisonError, RwLock,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

/// A push made while the tool is paused is not stacked, so its pop would close an outer range.
/// Holding this lock keeps a pause from falling between the check and the push.
static IS_PAUSED: RwLock<bool> = RwLock::new(false);
/// Spares the lock in programs that never open a capture window.
static MAY_PAUSE: AtomicBool = AtomicBool::new(false);

fn start_paused() {
    MAY_PAUSE.store(true, SeqCst);
    *IS_PAUSED.write().unwrap_or_else(PoisonError::into_inner) = true;
}

/// Calls `send` with the hit's name, unless the tool is paused.
#[inline(always)]
fn send<R>(hit: &Hit, send: impl FnOnce(&Calls, *const c_char) -> R) -> Option<R> {
    let calls = CALLS.get()?;
    let is_paused =
        MAY_PAUSE.load(SeqCst).then(|| IS_PAUSED.read().unwrap_or_else(PoisonError::into_inner));
    if is_paused.as_deref() == Some(&true) {
        None
    } else if hit.values.is_empty() {
        Some(send(calls, hit.label().as_ptr()))
    } else {
        Some(send(calls, hit.describe().as_ptr()))
    }
}

pub(crate) struct Roctx;

impl Roctx {
    pub(crate) const NEW: Self = Self;

    /// One end of a start/end range, for a tool that would take it for a push/pop one.
    fn mark_edge(&mut self, hit: &Hit, edge: &str) {
        let label = Text::format(format_args!("{} ({edge})", hit.label().as_str()));
        self.mark(&Hit { own_label: Some(&label), ..*hit });
    }
}

impl Output for Roctx {
    #[inline(always)]
    fn bit(&self) -> u8 {
        gate::ROCTX
    }

    #[inline(always)]
    fn push(&mut self, hit: &Hit, _: &mut Frame) -> bool {
        // SAFETY: the name is a C string, which the tool copies.
        send(hit, |calls, name| unsafe { (calls.push)(name) }).is_some()
    }

    #[inline(always)]
    fn pop(&mut self, _: &Frame, _: Option<&Value>) {
        CALLS.get().map(|calls| (calls.pop)());
    }

    fn start(&mut self, hit: &Hit, range: &mut Started) -> bool {
        if CALLS.get().is_some_and(|calls| calls.ignores_range_ids) {
            self.mark_edge(hit, "start");
            return true;
        }
        // SAFETY: the name is a C string, which the tool copies.
        send(hit, |calls, name| range.roctx = unsafe { (calls.start)(name) }).is_some()
    }

    fn end(&mut self, range: &Started) {
        match CALLS.get() {
            Some(calls) if !calls.ignores_range_ids => (calls.stop)(range.roctx),
            _ => self.mark_edge(&Hit::new(range.site, &[]), "end"),
        }
    }

    fn mark(&mut self, hit: &Hit) {
        // SAFETY: the name is a C string, which the tool copies.
        send(hit, |calls, name| unsafe { (calls.mark)(name) });
    }

    fn name(&mut self, named: Named, name: &Text) {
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

    /// Opening and closing alternate, and an opening comes first. So no pause finds the tool
    /// paused already, which would abort it.
    fn set_collecting(&mut self, is_collecting: bool) {
        let Some(Calls { pause: Some(pause), resume: Some(resume), .. }) = CALLS.get() else {
            return;
        };
        MAY_PAUSE.store(true, SeqCst);
        let mut is_paused = IS_PAUSED.write().unwrap_or_else(PoisonError::into_inner);
        if is_collecting {
            resume(0)
        } else {
            pause(0)
        };
        *is_paused = !is_collecting;
    }
}
