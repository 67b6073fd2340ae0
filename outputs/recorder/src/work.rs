//! The recorder takes GPU work from CUPTI.

use crate::{
    hub::Hub,
    lease,
    own_ring::{has_ring, with_ring},
    record::{LaunchCall, Tag},
    sampling, session, window,
};
use gpu_range_core::{
    gate, notice_once,
    sys::env,
    thread::{is_busy, unrecorded},
};
use gpu_range_device::cupti::{self, Batch, Loading, Origin, Recipient, Stall};
use std::{thread, time::Duration};

const SETTING: &str = "GPU_RANGE_KERNELS";

struct Recording;

/// The window's period, if what the calling thread does now is recorded.
fn open_window() -> Option<u64> {
    window::period().filter(|_| window::is_recording() && !sampling::is_hiding())
}

fn write<const N: usize>(tag: Tag, words: [u64; N]) {
    if lease::write(tag, words).is_none() {
        unrecorded(|| write_to_ring(tag, words));
    }
}

fn write_to_ring<const N: usize>(tag: Tag, words: [u64; N]) {
    with_ring(|ring| ring.write(tag, N, |out| words.into_iter().for_each(|word| out.put(word))));
}

impl Recipient for Recording {
    fn wants_work(&self) -> bool {
        window::period().is_some() && Hub::get().is_open()
    }

    fn launching(&self, origin: u32, needs_record: bool) {
        write(Tag::Launch, [LaunchCall { origin, window: open_window(), needs_record }.to_word()]);
    }

    fn stalling(&self, stall: Stall) -> bool {
        // A `sync` range's wait is the program's, and that of the thread which reads streams is not.
        let is_timed = open_window().is_some() && (!is_busy() || has_ring());
        is_timed.then(|| write(Tag::Stall, [stall as u64])).is_some()
    }

    fn returned(&self) {
        write(Tag::Returned, []);
    }

    fn memory_changed(&self, allocated: u64, live: u64) {
        write_to_ring(Tag::Memory, [open_window().map_or(0, |_| allocated), live]);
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
        write_to_ring(Tag::Capture, [origin]);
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
