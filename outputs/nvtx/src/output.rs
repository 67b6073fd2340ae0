//! NVTX as an output.

use crate::{
    batch, clock::Clock, handles::Handles, handshake, live, names, note, schema::Role, table,
    values,
};
use gpu_range_core::{
    Api, Attachment, Flag, Hit, Named, Output, Plug, Site, Value, os_thread, sys::env, text::Text,
    window,
};

/// Ranges, marks and counters for Nsight Systems, Nsight Compute and the like.
pub static PLUG: Plug = Plug::new::<Nvtx>();

pub(crate) struct Nvtx;

impl Output for Nvtx {
    type Site = Handles;

    fn detect() -> Result<(), &'static str> {
        handshake::detect()
    }

    fn attach() -> Option<Attachment> {
        handshake::attach()
    }

    fn register(site: &'static Site) -> Handles {
        Handles::register(site, env::is("GPU_RANGE_BATCH", "all"))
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
        values::start(site, hit)
    }

    fn end(site: &Handles, id: u64) {
        batch::submit_if_old();
        live::end(site.domain, id);
    }

    fn mark(site: &Handles, hit: &Hit) {
        if !hit.is_bare() {
            values::mark(site, hit);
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
        values::counter(site, hit, sample);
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
        values::release_thread();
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
    let note = values::push(site, hit)?;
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
    values::pop(site, note, returned);
}
