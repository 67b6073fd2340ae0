//! What CUPTI calls on the program's threads. Nothing here may call CUDA.

use super::{
    abi::{self, CallbackData, Handle, ResourceData, StateData},
    allocations::Allocations,
    buffers,
    calls::{DriverCall, MemoryCall},
    right_of_way,
    state::{STATE, State, report_loss},
    switch,
};
use gpu_range_core::{sys::lock, thread::unrecorded};
use std::{
    cell::Cell,
    ffi::{CStr, c_void},
    sync::{
        Mutex, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

/// Called whenever CUDA has set itself or a context up.
pub(super) static ON_SETUP: OnceLock<fn()> = OnceLock::new();
static OPEN_CAPTURES: Mutex<usize> = Mutex::new(0);
/// A launch that is recaptured makes no node, so only this tells that it may run nothing.
static IS_CAPTURING: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The thread's current call has made a node of a graph.
    static MADE_NODE: Cell<bool> = const { Cell::new(false) };
    /// It is a launch that must get a record.
    static NEEDS_RECORD: Cell<bool> = const { Cell::new(false) };
    /// The recipient wants to know when it returns.
    static IS_TIMED: Cell<bool> = const { Cell::new(false) };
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
            (Some(state), abi::CB_DOMAIN_STATE, abi::CBID_STATE_FATAL_ERROR) => {
                unrecorded(|| on_fatal_error(state, &*data.cast()));
            }
            (None, abi::CB_DOMAIN_RESOURCE, abi::CBID_RESOURCE_CONTEXT_CREATED) => {
                in_forked_child()
            }
            _ => {}
        }
    }
}

fn in_forked_child() {
    static HAS_REPORTED: AtomicBool = AtomicBool::new(false);
    if let Some(state) = STATE.get().filter(|_| !HAS_REPORTED.swap(true, Relaxed)) {
        let cause = "there is no CUPTI in this forked process, since it stayed with the parent";
        unrecorded(|| report_loss(state.recipient, cause));
    }
}

/// CUPTI shuts itself down after this.
unsafe fn on_fatal_error(state: &State, StateData { result, message }: &StateData) {
    // SAFETY: the message is null or a C string.
    let message = (!message.is_null()).then(|| unsafe { CStr::from_ptr(*message) });
    let details = message.map(|text| format!(": {}", text.to_string_lossy().trim()));
    let error = state.cupti.describe(*result);
    state.stop(&format!("CUPTI has stopped after {error}{}", details.unwrap_or_default()));
}

impl CallbackData {
    /// # Safety
    /// The function's first parameter must be a pointer.
    unsafe fn first_parameter(&self) -> Handle {
        // SAFETY: the parameters are null, or valid during the callback.
        unsafe { self.function_params.as_ref() }.copied().unwrap_or_default()
    }
}

#[inline]
unsafe fn on_call(state: &State, id: u32, data: &CallbackData) {
    let call = state.calls.get(id as usize).copied().unwrap_or(DriverCall::Other);
    if data.callback_site == abi::API_ENTER {
        // SAFETY: the caller vouches for the data.
        return unsafe { before_call(state, call, data) };
    }
    if IS_TIMED.take() {
        state.recipient.returned();
    }
    // SAFETY: on the way out, it is null or points to the function's result.
    let result = unsafe { data.function_return_value.as_ref() }.copied().unwrap_or(abi::SUCCESS);
    match (call, result) {
        _ if call.is_launch() => after_launch(state, call, data.correlation_id, result),
        // What is captured has no memory until it is replayed, and then the driver tells nothing.
        (DriverCall::Memory(call), abi::SUCCESS) if !call.frees() && !MADE_NODE.get() => {
            // SAFETY: the caller vouches for the data.
            unsafe { follow_memory(state, call, data) }
        }
        (DriverCall::Instantiate, abi::SUCCESS) => {
            // SAFETY: each variant's first parameter points to the handle that it has written.
            if let Some(graph) = unsafe { data.first_parameter().cast::<usize>().as_ref() } {
                unrecorded(|| lock(&state.reader).graphs.instantiate(*graph, MADE_NODE.get()));
            }
        }
        (DriverCall::BeginCapture, abi::SUCCESS) => count_captures(state, 1),
        (
            DriverCall::EndCapture,
            abi::CUDA_ERROR_ILLEGAL_STATE
            | abi::CUDA_ERROR_STREAM_CAPTURE_UNMATCHED
            | abi::CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD,
        ) => {}
        (DriverCall::EndCapture, _) => count_captures(state, -1),
        _ => {}
    }
}

#[inline]
unsafe fn before_call(state: &State, call: DriverCall, data: &CallbackData) {
    MADE_NODE.set(false);
    // SAFETY: the caller vouches for the data.
    unsafe {
        match call {
            _ if call.is_launch() => before_launch(state, call, data),
            // Once it has returned, another thread may have been given the address.
            DriverCall::Memory(call) if call.frees() => follow_memory(state, call, data),
            _ => {}
        }
    }
    let is_timed = |stall| state.is_started.load(Relaxed) && state.recipient.stalling(stall);
    let may_stall = matches!(call, DriverCall::LaunchKernel | DriverCall::Copy);
    IS_TIMED.set(may_stall || call.stall().is_some_and(is_timed));
}

unsafe fn follow_memory(state: &State, call: MemoryCall, data: &CallbackData) {
    // SAFETY: the caller vouches for the data.
    change_memory(state, |allocations| unsafe { allocations.follow(call, data) });
}

/// The recipient hears of it under the lock, and so in order.
fn change_memory(state: &State, change: impl FnOnce(&mut Allocations) -> u64) {
    unrecorded(|| {
        let mut allocations = lock(&state.allocations);
        let allocated = change(&mut allocations);
        if state.live_bytes.swap(allocations.live, Relaxed) != allocations.live
            && state.is_started.load(Relaxed)
        {
            state.recipient.memory_changed(allocated, allocations.live);
        }
    });
}

#[inline]
unsafe fn before_launch(state: &State, call: DriverCall, data: &CallbackData) {
    right_of_way::give();
    if state.is_behind.load(Relaxed) {
        state.recipient.wait_while(&|| state.is_behind.load(Relaxed) && state.is_wanted());
    }
    let has_work = match call {
        DriverCall::LaunchGraph => {
            // SAFETY: each variant's first parameter is the graph.
            let graph = unsafe { data.first_parameter() }.addr();
            lock(&state.reader).graphs.launch(graph, data.correlation_id)
        }
        _ => call == DriverCall::LaunchKernel,
    };
    NEEDS_RECORD
        .set(has_work && state.expects_records.load(Relaxed) && !IS_CAPTURING.load(Relaxed));
    state.recipient.launching(data.correlation_id, NEEDS_RECORD.get());
}

#[inline]
fn after_launch(state: &State, call: DriverCall, launch: u32, result: abi::Status) {
    let needs_record = NEEDS_RECORD.take();
    if result != abi::SUCCESS || call != DriverCall::LaunchGraph && MADE_NODE.get() {
        unrecorded(|| lock(&state.reader).batch.forgotten.push(launch.into()));
    } else if needs_record {
        buffers::count_launch();
        // Reading first keeps the threads from fighting over the flag.
        if !state.has_news.load(Relaxed) {
            state.has_news.store(true, Relaxed);
        }
    }
}

#[cold]
fn count_captures(state: &State, change: isize) {
    let mut open = lock(&OPEN_CAPTURES);
    *open = open.saturating_add_signed(change);
    IS_CAPTURING.store(*open != 0, Relaxed);
    unrecorded(|| state.recipient.set_capturing(*open != 0));
}

unsafe fn on_resource(state: &State, id: u32, data: *const ResourceData) -> Option<()> {
    if matches!(id, abi::CBID_RESOURCE_CU_INIT_FINISHED | abi::CBID_RESOURCE_CONTEXT_CREATED) {
        switch::HAS_NEW_CONTEXT.store(true, Relaxed);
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
        abi::CBID_RESOURCE_CONTEXT_DESTROY_STARTING => change_memory(state, |allocations| {
            allocations.end_context(data.context.addr());
            0
        }),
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
