//! The recorder takes GPU work from CUPTI.

use crate::{
    hub::Hub,
    lease,
    own_ring::with_ring,
    record::{LaunchCall, Tag},
    sampling, session, window,
};
use gpu_range_core::{gate, notice_once, sys::env, thread::unrecorded};
use gpu_range_device::cupti::{self, Batch, Loading, Origin, Recipient};
use std::{thread, time::Duration};

const SETTING: &str = "GPU_RANGE_KERNELS";

struct Recording;

impl Recipient for Recording {
    fn wants_work(&self) -> bool {
        window::period().is_some() && Hub::get().is_open()
    }

    fn launching(&self, origin: u32, needs_record: bool) {
        let window = window::period().filter(|_| window::is_recording() && !sampling::is_hiding());
        let word = LaunchCall { origin, window, needs_record }.to_word();
        if lease::write(Tag::Launch, [word]).is_none() {
            unrecorded(|| with_ring(|ring| ring.write(Tag::Launch, 1, |out| out.put(word))));
        }
    }

    fn wait_while(&self, is_behind: &dyn Fn() -> bool) {
        let wait = || {
            while is_behind() {
                thread::sleep(Duration::from_micros(200));
            }
        };
        unrecorded(|| with_ring(|ring| ring.wait(wait))).unwrap_or_else(wait);
    }

    fn captured(&self, origin: Origin) {
        with_ring(|ring| ring.write(Tag::Capture, 1, |out| out.put(origin)));
    }

    fn set_capturing(&self, is_capturing: bool) {
        window::set_capturing(is_capturing);
    }

    fn deliver(&self, batch: Batch) {
        session::follow_fork();
        Hub::get().write_work(&batch);
    }
}

/// `None` if no GPU work is to be recorded.
fn loading() -> Option<Loading> {
    if !gate::COMPILED_IN || env::switch(SETTING) == Some(false) {
        return None;
    }
    let text = env::text(SETTING).unwrap_or_default();
    match &*text.trim_end_matches([',', ' ']).to_ascii_lowercase() {
        "late" => return Some(Loading::Late),
        "" | "1" | "on" | "yes" | "true" => {}
        _ => notice_once!("{SETTING}: ignoring `{text}`: write `0`, `1` or `late`"),
    }
    Some(Loading::AtOnce)
}

/// A recording has begun.
pub(crate) fn start() {
    unrecorded(loading).into_iter().for_each(|loading| cupti::start(&Recording, loading));
}

/// A program's work before its first annotation, such as loading weights, is recorded too. A
/// library waits for that annotation: its constructor runs under the loader's lock.
#[cfg(target_os = "linux")]
pub(crate) fn starts_at_load() -> bool {
    gpu_range_core::sys::library::is_in_program() && loading().is_some()
}
