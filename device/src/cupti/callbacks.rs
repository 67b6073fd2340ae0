//! What CUPTI calls on the program's threads. Nothing here may call CUDA.

use super::{
    abi::{self, CallbackData, Handle, ResourceData},
    state::State,
    switch::{self, DriverCall},
};
use gpu_range_core::{notice_once, sys::lock, thread::unrecorded};
use std::{
    cell::Cell,
    ffi::c_void,
    sync::{Mutex, OnceLock, atomic::Ordering::Relaxed},
    thread,
    time::Duration,
};

/// Called whenever CUDA has set itself or a context up.
pub(super) static ON_SETUP: OnceLock<fn()> = OnceLock::new();
static OPEN_CAPTURES: Mutex<usize> = Mutex::new(0);

thread_local! {
    /// The thread's current launch has made a node, and so runs nothing now.
    static MADE_NODE: Cell<bool> = const { Cell::new(false) };
}

/// # Safety
/// `data` must be what CUPTI passes for this domain and id.
pub(super) unsafe extern "C" fn dispatch(_: Handle, domain: u32, id: u32, data: *const c_void) {
    // SAFETY: the domain says which struct it is.
    unsafe {
        match (State::get(), domain, id) {
            (Some(state), abi::CB_DOMAIN_DRIVER_API, _) => on_call(state, id, &*data.cast()),
            (Some(state), abi::CB_DOMAIN_RESOURCE, _) => {
                unrecorded(|| on_resource(state, id, data.cast()));
            }
            (None, abi::CB_DOMAIN_RESOURCE, abi::CBID_RESOURCE_CONTEXT_CREATED) => notice_once!(
                "no kernels are recorded in this forked process, since CUPTI stayed with its parent"
            ),
            _ => {}
        }
    }
}

#[inline]
unsafe fn on_call(state: &State, id: u32, data: &CallbackData) {
    let (call, launch) = (DriverCall::with_id(id), data.correlation_id);
    if data.callback_site == abi::API_ENTER {
        if matches!(call, DriverCall::Launch | DriverCall::LaunchGraph) {
            before_launch(state, call, launch);
        }
        return;
    }
    // SAFETY: on the way out, it is null or points to the function's result.
    let result = unsafe { data.function_return_value.as_ref() }.copied().unwrap_or(abi::SUCCESS);
    match (call, result) {
        (DriverCall::Launch | DriverCall::LaunchGraph, abi::SUCCESS)
            if call == DriverCall::LaunchGraph || !MADE_NODE.get() =>
        {
            // Reading first keeps the threads from fighting over the flag.
            if !state.has_launched.load(Relaxed) {
                state.has_launched.store(true, Relaxed);
            }
        }
        (DriverCall::Other, _) => {}
        (DriverCall::Launch | DriverCall::LaunchGraph, _) => {
            unrecorded(|| lock(&state.reader).batch.forgotten.push(launch.into()));
        }
        (DriverCall::BeginCapture, abi::SUCCESS) => count_captures(state, 1),
        (DriverCall::BeginCapture, _)
        | (
            DriverCall::EndCapture,
            abi::CUDA_ERROR_ILLEGAL_STATE
            | abi::CUDA_ERROR_STREAM_CAPTURE_UNMATCHED
            | abi::CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD,
        ) => {}
        (DriverCall::EndCapture, _) => count_captures(state, -1),
    }
}

#[inline]
fn before_launch(state: &State, call: DriverCall, launch: u32) {
    MADE_NODE.set(false);
    while state.is_behind.load(Relaxed) && state.is_on() {
        thread::sleep(Duration::from_micros(200));
    }
    if call == DriverCall::LaunchGraph {
        lock(&state.reader).graphs.latest_launch = launch;
    }
    state.recipient.launching(launch);
}

#[cold]
fn count_captures(state: &State, change: isize) {
    let mut open = lock(&OPEN_CAPTURES);
    *open = open.saturating_add_signed(change);
    unrecorded(|| state.recipient.set_capturing(*open != 0));
}

unsafe fn on_resource(state: &State, id: u32, data: *const ResourceData) -> Option<()> {
    if matches!(id, abi::CBID_RESOURCE_CU_INIT_FINISHED | abi::CBID_RESOURCE_CONTEXT_CREATED) {
        switch::prepare(state);
        return ON_SETUP.get().map(|on_setup| on_setup());
    }
    // SAFETY: the other callbacks that are enabled come with their data.
    let data = unsafe { data.as_ref() }?;
    let stream = || {
        let mut id = 0;
        // SAFETY: the handles are valid during the callback.
        let status =
            unsafe { (state.cupti.stream_id)(data.context, data.resource_handle, 0, &mut id) };
        (status == abi::SUCCESS).then_some(id)
    };
    let node = |pick: fn(&abi::GraphData) -> Handle| {
        let mut id = 0;
        // SAFETY: a graph's callbacks have this descriptor, whose handles are valid meanwhile.
        let status = unsafe {
            (state.cupti.graph_node_id)(pick(data.resource_descriptor.as_ref()?), &mut id)
        };
        (status == abi::SUCCESS).then_some(id)
    };
    let both_nodes = || node(|data| data.node).zip(node(|data| data.original_node));
    match id {
        abi::CBID_RESOURCE_STREAM_CREATED => {
            let id = stream()?;
            lock(&state.streams).create(id, data.resource_handle.addr());
        }
        abi::CBID_RESOURCE_STREAM_DESTROY_STARTING => {
            let id = stream()?;
            lock(&state.streams).destroy(id);
        }
        abi::CBID_RESOURCE_GRAPHNODE_CREATED => {
            MADE_NODE.set(true);
            let node = node(|data| data.node)?;
            let origin = lock(&state.reader).graphs.create(node);
            state.recipient.captured(origin);
        }
        abi::CBID_RESOURCE_GRAPHNODE_CLONED => {
            let (clone, original) = both_nodes()?;
            lock(&state.reader).graphs.copy(original, clone);
        }
        abi::CBID_RESOURCE_GRAPH_NODE_UPDATED => {
            let (source, updated) = both_nodes()?;
            lock(&state.reader).graphs.update(source, updated);
        }
        abi::CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING => {
            let node = node(|data| data.node)?;
            lock(&state.reader).graphs.destroy(node);
        }
        _ => {}
    }
    Some(())
}
