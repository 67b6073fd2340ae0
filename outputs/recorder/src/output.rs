//! The recorder's side of each thread: it stamps events into the thread's ring.

use crate::{
    file::Destination,
    lease,
    record::{self, Tag},
    ring_writer::RingWriter,
    run::Run,
    session, window,
};
use gpu_range_core::{
    AsWord, Attachment, Hit, Named, Output, Plug, Site, Value, ValueType, correlation, names,
    sys::{NoDropLocal, Once, env, terminal::notice, thread_id},
    text::Text,
};
use std::{thread, time::Instant};

/// The recorder, which `GPU_RANGE_TRACE` or a `Recorder` attaches.
pub static PLUG: Plug = Plug::new::<Producer>();

struct Producer {
    ring: Option<RingWriter>,
    /// The start/end ranges that this thread has begun.
    started: u32,
}

thread_local!(static PRODUCER: NoDropLocal<Producer> = const { NoDropLocal::new(Producer { ring: None, started: 0 }) });

#[inline(always)]
pub(crate) fn with_ring(write: impl FnOnce(&mut RingWriter)) -> Option<()> {
    NoDropLocal::with(
        &PRODUCER,
        #[inline(always)]
        |producer| {
            let ring = match &mut producer.ring {
                Some(ring) if ring.is_current() => ring,
                stale => connect(stale)?,
            };
            write(ring);
            Some(())
        },
    )?
}

#[cold]
fn connect(slot: &mut Option<RingWriter>) -> Option<&mut RingWriter> {
    *slot = None;
    let ring = slot.insert(session::follow_fork(&PLUG).then(RingWriter::connect)??);
    // `current` panics in the very last destructors of a thread.
    let std_name = || std::panic::catch_unwind(thread::current).ok()?.name().map(str::to_owned);
    if let Some(name) = names::given(Named::Thread).or_else(std_name) {
        ring.write_name(record::THIS_THREAD, &name);
    }
    Some(ring)
}

/// For what follows an earlier record of this thread, and means nothing without it.
#[inline(always)]
fn with_same_ring(write: impl FnOnce(&mut RingWriter)) {
    NoDropLocal::with(
        &PRODUCER,
        #[inline(always)]
        |producer| producer.ring.as_mut().map(write),
    );
}

/// Records a range on a GPU's track, which has this number and name.
pub fn gpu_range(hit: &Hit, track: u32, name: &str, (begin, end): (Instant, Instant)) {
    with_ring(|ring| {
        if ring.named_tracks.get(&track).is_none_or(|known| known != name) {
            ring.named_tracks.insert(track, name.to_owned());
            ring.write_name(track.into(), name);
        }
        let [begin, end] = [begin, end].map(|time| (time - ring.recording.zero).as_nanos() as u64);
        ring.write_hit(Tag::Gpu, [track.into(), begin, end], hit, None);
    });
}

/// Starts the recording that `GPU_RANGE_TRACE` asks for, if it does and that has not been done.
pub(crate) fn attach_once() -> Option<Attachment> {
    static STARTED: Once<Attachment> = Once::new();
    let run = Run::get()?;
    let start = || {
        let started = session::start(Destination::of_run(run), &PLUG);
        let started = started.inspect_err(|error| notice(format_args!("{error}")));
        started.map(|()| String::new()).map_err(|error| error.to_string())
    };
    STARTED.get_or_make(start).cloned()
}

/// Says whether `GPU_RANGE_TRACE` asks for a recording.
#[cfg(target_os = "linux")]
pub(crate) fn prepare_run() -> bool {
    let prepare = || {
        session::reserve(Run::get()?);
        window::listen();
        Some(())
    };
    gpu_range_core::gate::COMPILED_IN
        && Producer::detect().is_ok()
        && gpu_range_core::thread::unrecorded(prepare).is_some()
}

/// Runs when the program or library is loaded: before it can change folder, start a child, or be
/// sent the signal of its window.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = {
    extern "C" fn at_load() {
        prepare_run();
    }
    at_load
};

#[inline(never)]
fn push_without_lease(hit: &Hit) -> Option<u64> {
    let tag = if window::is_hiding() { Tag::HiddenPush } else { Tag::Push };
    with_ring(|ring| ring.write_hit(tag, [], hit, correlation::current())).map(|()| 0)
}

#[cold]
#[inline(never)]
fn pop_without_lease() {
    with_same_ring(|ring| {
        ring.write(Tag::Pop, 0, |_| ());
        ring.grant_lease();
    });
}

#[cold]
#[inline(never)]
fn pop_with_result(result: &Value) {
    let size = record::value_bound(result);
    with_same_ring(|ring| ring.write(Tag::Return, size, |out| record::write_value(0, result, out)));
}

impl Output for Producer {
    type Site = &'static Site;

    fn detect() -> Result<(), &'static str> {
        let is_wanted = env::switch("GPU_RANGE_TRACE") == Some(true);
        is_wanted.then_some(()).ok_or("GPU_RANGE_TRACE names no file")
    }

    fn attach() -> Option<Attachment> {
        attach_once()
    }

    fn register(site: &'static Site) -> &'static Site {
        site
    }

    #[inline]
    fn push(site: &Self::Site, hit: &Hit) -> Option<u64> {
        if hit.is_bare()
            && correlation::current().is_none()
            && !window::is_hiding()
            && lease::write(Tag::Push, [record::site_word(site)]).is_some()
        {
            return Some(0);
        }
        push_without_lease(hit)
    }

    #[inline]
    fn pop(site: &Self::Site, _: u64, returned: Option<&Value>) {
        match returned.filter(|_| !site.value_names().is_empty()) {
            Some(result) => pop_with_result(result),
            None => lease::write(Tag::Pop, []).unwrap_or_else(pop_without_lease),
        }
    }

    fn start(_: &Self::Site, hit: &Hit) -> Option<u64> {
        if window::is_hiding() {
            return None;
        }
        let id = NoDropLocal::with(&PRODUCER, |producer| {
            producer.started = producer.started.wrapping_add(1);
            thread_id::number() << 32 | u64::from(producer.started)
        })?;
        with_ring(|ring| ring.write_hit(Tag::Start, [id], hit, correlation::current())).map(|()| id)
    }

    fn end(_: &Self::Site, id: u64) {
        with_ring(|ring| ring.write(Tag::End, 1, |cursor| cursor.put(id)));
    }

    fn mark(_: &Self::Site, hit: &Hit) {
        if window::is_hiding() {
            return;
        }
        with_ring(|ring| ring.write_hit(Tag::Mark, [], hit, correlation::current()));
    }

    fn counter(site: &'static Self::Site, hit: &Hit, sample: &Value) {
        match sample.sample() {
            _ if window::is_hiding() => {}
            // A plot has no place for NaN or infinity.
            (ValueType::F64, bits) if !f64::from_bits(bits).is_finite() => Self::mark(site, hit),
            (ValueType::Text, _) => Self::mark(site, hit),
            // Each argument would be plotted, so a sample has no correlation id.
            (kind, bits) => {
                let named = Hit::new(site, &[]).with_label(hit.own_label());
                with_ring(|ring| ring.write_hit(Tag::Counter, [kind as u64, bits], &named, None));
            }
        }
    }

    fn name(named: Named, name: &Text) {
        if named == Named::Thread {
            with_same_ring(|ring| ring.write_name(record::THIS_THREAD, name.as_str()));
        }
    }

    fn window(_: bool) {
        window::settle_all();
    }

    fn enabled_changed() {
        window::settle();
    }

    fn abandon_ranges() {
        with_same_ring(|ring| ring.write(Tag::Abandon, 0, |_| ()));
    }

    fn release_thread() {
        NoDropLocal::with(&PRODUCER, |producer| producer.ring = None);
    }

    fn forked() -> bool {
        session::forked();
        false
    }
}
