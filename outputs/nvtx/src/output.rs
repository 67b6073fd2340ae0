//! NVTX as an output.

use crate::{
    as_text, batch, c_call, counter, handles::Handles, handshake, live, names, push_pop,
    schema::Role, table, typed,
};
use gpu_range_core::{
    Api, Attachment, Hit, Named, Output, Plug, Site, Value, os_thread, sys::env, text::Text,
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
        push_pop::push(site, hit)
    }

    #[inline]
    fn pop(site: &Handles, note: u64, returned: Option<&Value>) {
        push_pop::pop(site, note, returned);
    }

    fn stack_of(site: &Handles) -> usize {
        site.domain
    }

    // nsys takes a start/end range in a batch only whole, and gives it to the thread that
    // submits it. So these stay live: they may end on another thread, or never.
    fn start(site: &Handles, hit: &Hit) -> Option<u64> {
        let (id, is_whole) = typed::send(site, hit, live::start);
        if id.is_some() && !is_whole {
            as_text::mark(site, hit);
        }
        id
    }

    fn end(site: &Handles, id: u64) {
        batch::submit_if_old();
        live::end(site.domain, id);
    }

    fn mark(site: &Handles, hit: &Hit) {
        let clock = batch::clock_for(site);
        if clock.and_then(|clock| batch::add(site, hit, Role::Mark, clock)).is_some() {
            batch::submit_if_old();
        } else if let (_, false) = typed::send(site, hit, live::mark) {
            as_text::mark(site, hit);
        }
    }

    fn counter(site: &'static Handles, hit: &Hit, sample: &Value) {
        if counter::sample(site, sample).is_none() {
            Self::mark(site, hit);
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
        c_call::release_thread();
        typed::release_thread();
    }

    /// In a child, nsys discards events whose handles are the parent's.
    fn forked() -> bool {
        names::forget();
        batch::stop_in_child();
        true
    }
}
