//! Names for threads, devices and streams.

use crate::{
    control::{gate, startup},
    device::Named,
    event::text::Text,
    outputs::{Output, each_output},
    thread,
};

/// Names the calling thread in every profiler. The operating system's name for it stays.
///
/// ```
/// # let rank = 0;
/// gpu_range::name_thread(format!("worker {rank}"));
/// ```
pub fn name_thread(name: impl AsRef<str>) {
    give(Named::Thread, name.as_ref());
}

/// Names are given even while recording is off, and kept for a recorder that starts later.
pub(crate) fn give(named: Named, name: &str) {
    if startup::settings().is_some() {
        let (name, outputs) = (Text::new(name), gate::attached() | gate::RECORDER);
        thread::with(|thread| {
            each_output!(thread.outputs, outputs, |output| output.name(named, &name))
        });
    }
}
