//! NVTX as an output.

use crate::{
    batch,
    clock::Clock,
    handles::Handles,
    handshake, live, names, note,
    schema::Role,
    table,
    values::{self, Encoder},
};
use gpu_range_core::{
    Api, Attachment, Flag, Hit, Named, Output, Plug, Site, Value, os_thread,
    sys::{Once, env},
    text::Text,
    window,
};

/// Ranges, marks and counters for Nsight Systems, Nsight Compute and the like.
pub static PLUG: Plug = Plug::lean::<Nvtx>();

static ENCODER: Once<Encoder> = Once::new();

/// The encoder, if the hit needs more than its site's attributes and a label.
#[inline]
fn encoder(site: &Handles) -> Option<&'static Encoder> {
    ENCODER.get().filter(|_| !site.site.value_names().is_empty())
}

pub(crate) struct Nvtx;

impl Output for Nvtx {
    type Site = Handles;

    fn detect() -> Result<(), &'static str> {
        handshake::detect()
    }

    fn attach() -> Option<Attachment> {
        handshake::attach()
    }

    #[inline]
    fn link_values() {
        // Else the compiler sees that this is the only encoder, calls it directly, and so links it.
        ENCODER.set_static(std::hint::black_box(&values::ENCODER));
    }

    fn register(site: &'static Site) -> Handles {
        Handles::register(site, env::is(c"GPU_RANGE_BATCH", "all"))
    }

    #[inline]
    fn push(site: &Handles, hit: &Hit) -> Option<u64> {
        match batch::clock() {
            None if hit.is_bare() && !site.is_special => live::push(site.domain, &site.bare),
            Some(Clock::Tsc(tsc))
                if hit.is_bare()
                    && site.stamped_as.get().is_some()
                    && !window::may_close_elsewhere() =>
            {
                Some(note::stamped(tsc.read()))
            }
            _ => push_unusual(site, hit),
        }
    }

    #[inline]
    fn pop(site: &Handles, note: u64, returned: Option<&Value>) {
        if note & note::STAMPED != 0 {
            let Some(schema) = site.stamped_as.get() else { return };
            let label_and_style = site.bare_label_and_style;
            batch::Event { schema, begin: Some(note >> 1), label_and_style, values: &[] }
                .add_quickly();
        } else if note == 0 && returned.is_none() && !batch::is_open() {
            live::pop(site.domain);
        } else {
            pop_unstamped(site, note, returned);
        }
    }

    fn stack_of(site: &Handles) -> usize {
        site.domain
    }

    // nsys takes a start/end range in a batch only whole, and gives it to the thread that
    // submits it. So these stay live: they may end on another thread, or never.
    fn start(site: &Handles, hit: &Hit) -> Option<u64> {
        match encoder(site) {
            Some(encoder) => (encoder.start)(site, hit),
            None => live::start(site.domain, &site.attributes(hit)),
        }
    }

    fn end(site: &Handles, id: u64) {
        batch::submit_if_old();
        live::end(site.domain, id);
    }

    fn mark(site: &Handles, hit: &Hit) {
        if let Some(encoder) = encoder(site).filter(|_| !hit.is_bare()) {
            (encoder.mark)(site, hit);
        } else if batch::clock_for(site).is_some()
            && let Some(schema) = batch::bare_schema(site, Role::Mark)
        {
            batch::Event {
                schema,
                begin: None,
                label_and_style: site.label_and_style(hit.color()),
                values: &[],
            }
            .add();
        } else {
            live::mark(site.domain, &site.attributes(hit));
        }
    }

    fn counter(site: &Handles, hit: &Hit, sample: &Value) {
        if let Some(encoder) = encoder(site) {
            (encoder.counter)(site, hit, sample);
        }
    }

    fn name(named: Named, name: &Text) {
        let name = name.as_ptr();
        // SAFETY: the name is a C string, and the tool only compares ids and handles.
        unsafe {
            match named {
                Named::Thread => table::name_os_thread().map(|set| set(os_thread::id(), name)),
                Named::Device(ordinal) => table::name_device().map(|set| set(ordinal as i32, name)),
                Named::Stream(Api::Cuda, handle) => {
                    table::name_stream().map(|set| set(handle, name))
                }
                Named::Stream(Api::Hip, _) => None,
            };
        }
    }

    fn flush() {
        batch::submit();
    }

    fn release_thread() {
        batch::release_thread();
        ENCODER.get().into_iter().for_each(|encoder| (encoder.release_thread)());
    }

    /// In a child, nsys discards events whose handles are the parent's.
    fn forked() -> bool {
        names::forget();
        batch::stop_in_child();
        true
    }
}

/// Pushes a range that is special, is the first of its site in a batch, or has a label or values
/// of its own.
#[inline(never)]
fn push_unusual(site: &Handles, hit: &Hit) -> Option<u64> {
    if hit.is_bare()
        && let Some(clock) = batch::clock_for(site)
        && let Some(schema) = batch::bare_schema(site, Role::Range)
    {
        site.stamped_as.set_static(schema);
        return Some(note::stamped(clock.now()));
    }
    let note = match encoder(site) {
        Some(encoder) => (encoder.push)(site, hit)?,
        None => live::push(site.domain, &site.attributes(hit))?,
    };
    if site.site.has(Flag::Batch) || site.opens_any_batch && !batch::is_open() {
        batch::open_root();
        return Some(note | note::ROOT);
    }
    Some(note)
}

#[inline(never)]
fn pop_unstamped(site: &Handles, note: u64, returned: Option<&Value>) {
    if note & note::ROOT != 0 {
        batch::close_root();
    }
    // Under `nsys -c nvtx`, this very pop may close the window.
    if note & note::ROOT != 0 || site.is_special && site.site.has(Flag::Capture) {
        batch::submit();
    }
    match ENCODER.get().filter(|_| note & !note::ROOT != 0 || returned.is_some()) {
        Some(encoder) => (encoder.pop)(site, note, returned),
        None => {
            batch::submit_if_old();
            live::pop(site.domain);
        }
    }
}
