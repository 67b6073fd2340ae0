//! The recorder's side of each thread: it stamps events into the thread's ring.

use crate::{
    details,
    file::Destination,
    lease,
    own_ring::{self, with_ring, with_same_ring},
    pause_log,
    record::{self, Tag},
    ring_writer::RingWriter,
    run::Run,
    sampling::{self, Answer, Fate},
    session, window,
};
use gpu_range_core::{
    AsWord, Attachment, Flag, Hit, Named, OpenRange, Output, Plug, Site, Value, ValueType,
    correlation,
    sys::{Once, env, terminal::notice, thread_id},
    text::Text,
};
use std::{cell::Cell, io, time::Instant};

/// The recorder, which `GPU_RANGE_TRACE` or a `Recorder` attaches.
pub static PLUG: Plug = Plug::new::<Producer>();

struct Producer;

struct Registered {
    site: &'static Site,
    is_call: Answer,
}

// The bits of a range's note. Zero is a push/pop range that has only a record to end.
/// It has no record.
const UNWRITTEN: u64 = 1 << 61;
/// It has set the thread's fate. The lowest bits have the one before.
const FATED: u64 = 1 << 62;
/// It holds the window open. The rest of a start/end range's note is its id.
const SAMPLE: u64 = 1 << 63;

/// Where a lent path has the fate of its thread.
const FATE_SHIFT: u32 = 62;

/// Whether what the calling thread does now is recorded.
pub fn is_recording() -> bool {
    PLUG.is_recording() && !sampling::is_hiding()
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

pub(crate) fn start(destination: Option<Destination>) -> io::Result<()> {
    session::start(destination, &PLUG)?;
    #[cfg(feature = "work")]
    crate::work::start();
    #[cfg(feature = "metrics")]
    gpu_range_core::thread::unrecorded(crate::metrics::start)
        .unwrap_or_else(|error| notice(format_args!("no metrics are published: {error}")));
    Ok(())
}

/// Starts the recording that `GPU_RANGE_TRACE` asks for, if it does and that has not been done.
pub(crate) fn attach_once() -> Option<Attachment> {
    static STARTED: Once<Attachment> = Once::new();
    let run = Run::get()?;
    let attach = || {
        let started = start(Some(Destination::of_run(run)));
        let started = started.inspect_err(|error| notice(format_args!("{error}")));
        started.map(|()| String::new()).map_err(|error| error.to_string())
    };
    STARTED.get_or_make(attach).cloned()
}

/// Runs when the program or library is loaded: before it can change folder, start a child, or be
/// sent the signal of its window.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = {
    extern "C" fn at_load() {
        let prepare = || {
            session::reserve(Run::get()?);
            window::listen();
            #[cfg(feature = "work")]
            if crate::work::starts_at_load() {
                PLUG.install();
                attach_once();
            }
            Some(())
        };
        if gpu_range_core::gate::COMPILED_IN && Producer::detect().is_ok() {
            gpu_range_core::thread::unrecorded(prepare);
        }
    }
    at_load
};

#[inline(never)]
fn push_without_lease(tag: Tag, hit: &Hit) -> Option<u64> {
    with_ring(|ring| ring.write_hit(tag, [], hit, correlation::current())).map(|()| 0)
}

#[inline(never)]
fn push_or_hide(site: &Registered, hit: &Hit) -> Option<u64> {
    let fate = sampling::begin_call(hit, &site.is_call)
        .inspect(|fate| _ = sampling::replace_fate(Some(*fate)));
    let written = if !sampling::is_hiding() {
        push_without_lease(Tag::Push, hit)
    } else if window::is_capturing() || fate.is_some() && window::period().is_some() {
        // A graph needs its ranges, and a range round a call must not take that call's time.
        push_without_lease(Tag::HiddenPush, hit)
    } else {
        None
    };
    let call = fate.map(|fate| if fate == Fate::Sampled { FATED | SAMPLE } else { FATED });
    call.map_or(written, |call| Some(call | written.unwrap_or(UNWRITTEN)))
}

#[inline(always)]
fn write_pop(site: &Site, returned: Option<&Value>) {
    match returned.and_then(|result| Some((site.value_names().len().checked_sub(1)?, result))) {
        Some((index, result)) => pop_with_result(index, result),
        None => lease::write(Tag::Pop, []).unwrap_or_else(pop_without_lease),
    }
}

#[inline(never)]
fn pop_fated(site: &Site, note: u64, returned: Option<&Value>) {
    if note & UNWRITTEN == 0 && site.has(Flag::Adopts) {
        with_same_ring(|ring| ring.write(Tag::Leave, 0, |_| ()));
    } else if note & UNWRITTEN == 0 {
        write_pop(site, returned);
    }
    sampling::replace_fate(Fate::from_bits(note));
    if note & SAMPLE != 0 {
        sampling::end_sample();
    }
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
fn pop_with_result(index: usize, result: &Value) {
    with_same_ring(|ring| {
        ring.write(Tag::Return, 1 + record::value_bound(result), |out| {
            record::write_details(out, |out| record::write_value(index, result, out));
        });
    });
}

impl Output for Producer {
    type Site = Registered;

    fn detect() -> Result<(), &'static str> {
        let is_wanted = env::switch("GPU_RANGE_TRACE") == Some(true);
        is_wanted.then_some(()).ok_or("GPU_RANGE_TRACE names no file")
    }

    fn attach() -> Option<Attachment> {
        attach_once()
    }

    fn register(site: &'static Site) -> Registered {
        Registered { site, is_call: Answer::default() }
    }

    #[inline]
    fn push(site: &Registered, hit: &Hit) -> Option<u64> {
        if !window::takes_all() {
            return push_or_hide(site, hit);
        }
        if hit.is_bare()
            && correlation::current().is_none()
            && lease::write(Tag::Push, [record::site_word(site.site)]).is_some()
        {
            return Some(0);
        }
        push_without_lease(Tag::Push, hit)
    }

    #[inline]
    fn pop(site: &Registered, note: u64, returned: Option<&Value>) {
        if note == 0 {
            write_pop(site.site, returned)
        } else {
            pop_fated(site.site, note, returned)
        }
    }

    fn path() -> Option<u64> {
        let mut path = record::NO_PATH;
        if !sampling::is_hiding() {
            with_ring(|ring| path = ring.lend());
        }
        Some(Fate::to_bits(sampling::fate()) << FATE_SHIFT | path)
    }

    fn adopt(_: &Registered, path: Option<u64>) -> Option<u64> {
        let path = path.unwrap_or(record::NO_PATH);
        let before = Fate::to_bits(sampling::replace_fate(Fate::from_bits(path >> FATE_SHIFT)));
        let adopt = |ring: &mut RingWriter| {
            ring.write(Tag::Adopt, 1, |out| out.put(path & !(3 << FATE_SHIFT)))
        };
        // Even between samples, since the next may begin inside it.
        let is_needed = sampling::fate() != Some(Fate::PassedOver);
        let written = is_needed.then(|| with_ring(adopt)).flatten();
        Some(FATED | before | written.map_or(UNWRITTEN, |()| 0))
    }

    fn start(site: &Registered, hit: &Hit) -> Option<u64> {
        thread_local!(static STARTED: Cell<u32> = const { Cell::new(0) });
        let sample = match sampling::begin_call(hit, &site.is_call) {
            Some(Fate::Sampled) => SAMPLE,
            None if !sampling::is_hiding() => 0,
            _ => return None,
        };
        STARTED.set(STARTED.get().wrapping_add(1));
        let id = (thread_id::number() << 32 | u64::from(STARTED.get())) & !SAMPLE;
        with_ring(|ring| ring.write_hit(Tag::Start, [id], hit, correlation::current()));
        Some(id | sample)
    }

    fn end(_: &Registered, note: u64) {
        with_ring(|ring| ring.write(Tag::End, 1, |cursor| cursor.put(note & !SAMPLE)));
        if note & SAMPLE != 0 {
            sampling::end_sample();
        }
    }

    fn add_fields(_: &Registered, hit: &Hit, range: OpenRange) {
        let target = match range {
            OpenRange::Pushed(note) if note & UNWRITTEN != 0 => return,
            OpenRange::Pushed(_) => record::INNERMOST,
            OpenRange::Started(note) => note & !SAMPLE,
        };
        with_ring(|ring| ring.write_hit(Tag::Fields, [target], hit, None));
    }

    fn mark(_: &Self::Site, hit: &Hit) {
        if sampling::is_hiding() {
            return;
        }
        with_ring(|ring| ring.write_hit(Tag::Mark, [], hit, correlation::current()));
    }

    fn counter(site: &'static Self::Site, hit: &Hit, sample: &Value) {
        match sample.sample() {
            _ if sampling::is_hiding() => {}
            // A plot has no place for NaN or infinity.
            (ValueType::F64, bits) if !f64::from_bits(bits).is_finite() => Self::mark(site, hit),
            (ValueType::Text, _) => Self::mark(site, hit),
            // Each argument would be plotted, so a sample has no correlation id.
            (kind, bits) => {
                let sample = [Some(match details::value_of(kind, bits) {
                    // A plot needs a number, and Perfetto reads no integer this large.
                    Value::U64(large) if large > i64::MAX as u64 => Value::F64(large as f64),
                    number => number,
                })];
                let hit = Hit::new(site.site, &sample).with_label(hit.own_label());
                with_ring(|ring| ring.write_hit(Tag::Counter, [], &hit, None));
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

    /// An open range may miss nested ones from now on, or have missed some that are yet to end.
    fn filter_changes() {
        pause_log::update(|| true);
    }

    fn abandon_ranges() {
        with_same_ring(|ring| ring.write(Tag::Abandon, 0, |_| ()));
    }

    fn release_thread() {
        own_ring::release();
    }

    fn forked() -> bool {
        session::forked();
        false
    }
}
