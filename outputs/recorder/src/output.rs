//! The recorder's side of each thread: it stamps events into the thread's ring.

use crate::{
    record::{self, Tag},
    ring_writer::RingWriter,
    session,
};
use gpu_range_core::{
    Attachment, Hit, Named, Output, Plug, Site, Value, ValueType, names,
    sys::{Once, env, thread_id},
    text::Text,
};
use gpu_range_support::Lasting;
use std::{thread, time::Instant};

/// The recorder, which `GPU_RANGE_TRACE` or a `Recorder` attaches.
pub static PLUG: Plug = Plug::new::<Producer>();

struct Producer {
    ring: Option<RingWriter>,
    /// The start/end ranges that this thread has begun.
    started: u32,
}

thread_local!(static PRODUCER: Lasting<Producer> = const { Lasting::new(Producer { ring: None, started: 0 }) });

#[inline(always)]
fn with_ring(write: impl FnOnce(&mut RingWriter)) -> Option<()> {
    Lasting::with(
        &PRODUCER,
        #[inline(always)]
        |producer| {
            if producer.ring.as_ref().is_none_or(|ring| ring.epoch != session::epoch()) {
                producer.connect();
            }
            producer.ring.as_mut().map(write)
        },
    )?
}

impl Producer {
    #[cold]
    fn connect(&mut self) {
        self.ring = session::connect();
        // `current` panics in the very last destructors of a thread.
        let std_name = || std::panic::catch_unwind(thread::current).ok()?.name().map(str::to_owned);
        if let Some(ring) = &mut self.ring
            && let Some(name) = names::given(Named::Thread).or_else(std_name)
        {
            ring.write_name(record::THIS_THREAD, &name);
        }
    }
}

/// Records a range on a GPU's track, which has this number and name.
pub fn gpu_range(hit: &Hit, track: u32, name: &str, (begin, end): (Instant, Instant)) {
    with_ring(|ring| {
        if ring.named_tracks.get(&track).is_none_or(|known| known != name) {
            ring.named_tracks.insert(track, name.to_owned());
            ring.write_name(track.into(), name);
        }
        let [begin, end] = [begin, end].map(|time| (time - ring.clock.origin).as_nanos() as u64);
        ring.write_hit(Tag::Gpu, [track.into(), begin, end], hit);
    });
}

/// Starts the recording that `GPU_RANGE_TRACE` asks for, if it does and that has not been done.
pub(crate) fn attach_once() -> Option<Attachment> {
    static STARTED: Once<Attachment> = Once::new();
    let pattern = env::get(c"GPU_RANGE_TRACE").filter(|_| !env::is_privileged())?;
    STARTED.get_or_make(|| session::start_until_exit(pattern)).copied()
}

impl Output for Producer {
    type Site = &'static Site;

    fn detect() -> Result<(), &'static str> {
        if env::is_set(c"GPU_RANGE_TRACE") { Ok(()) } else { Err("GPU_RANGE_TRACE is not set") }
    }

    fn attach() -> Option<Attachment> {
        attach_once()
    }

    fn register(site: &'static Site) -> &'static Site {
        site
    }

    #[inline]
    fn push(_: &Self::Site, hit: &Hit) -> Option<u64> {
        with_ring(
            #[inline(always)]
            |ring| ring.write_hit(Tag::Push, [], hit),
        )
        .map(|()| 0)
    }

    #[inline]
    fn pop(site: &Self::Site, _: u64, returned: Option<&Value>) {
        Lasting::with(&PRODUCER, |producer| match (&mut producer.ring, returned) {
            (Some(ring), Some(value)) if !site.value_names().is_empty() => {
                ring.write_hit(Tag::Return, [], &Hit::new(site, &[Some(*value)]))
            }
            (Some(ring), _) => ring.write(Tag::Pop, 0, |_| ()),
            (None, _) => {}
        });
    }

    fn start(_: &Self::Site, hit: &Hit) -> Option<u64> {
        let id = Lasting::with(&PRODUCER, |producer| {
            producer.started = producer.started.wrapping_add(1);
            thread_id::number() << 32 | u64::from(producer.started)
        })?;
        with_ring(|ring| ring.write_hit(Tag::Start, [id], hit)).map(|()| id)
    }

    fn end(site: &Self::Site, id: u64) {
        with_ring(|ring| ring.write_hit(Tag::End, [id], &Hit::new(site, &[])));
    }

    fn mark(_: &Self::Site, hit: &Hit) {
        with_ring(|ring| ring.write_hit(Tag::Mark, [], hit));
    }

    fn counter(site: &Self::Site, hit: &Hit, sample: &Value) {
        let (tag, sample) = match sample.sample() {
            // A plot has no place for NaN or infinity.
            (ValueType::F64, bits) if !f64::from_bits(bits).is_finite() => (Tag::Mark, *sample),
            (ValueType::F64, bits) => (Tag::Counter, Value::F64(f64::from_bits(bits))),
            _ => (Tag::Counter, *sample),
        };
        with_ring(|ring| {
            ring.write_hit(tag, [], &Hit::new(site, &[Some(sample)]).with_label(hit.own_label()))
        });
    }

    fn name(named: Named, name: &Text) {
        Lasting::with(&PRODUCER, |producer| {
            if let (Named::Thread, Some(ring)) = (named, &mut producer.ring) {
                ring.write_name(record::THIS_THREAD, name.as_str());
            }
        });
    }

    fn release_thread() {
        Lasting::with(&PRODUCER, |producer| producer.ring = None);
    }

    fn forked() -> bool {
        session::forked();
        false
    }
}
