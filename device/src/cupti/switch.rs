//! Turns CUPTI's tracing on and off, and leaves it to any other client that takes it.
//!
//! A client that does not subscribe, such as torch.profiler, can still replace the buffers and
//! the clock. Flushing or switching after that would damage its profile.

use super::{abi, buffers, calls::DriverCall, clock, records, state::State};
use gpu_range_core::sys::lock;
use std::{
    ptr,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

pub(super) const TAKEN: &str = "another profiler, such as nsys, ncu or torch.profiler, has CUPTI";

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// Tracing waits for CUDA, so that a child which is forked before that can use the GPU.
    AwaitingCuda,
    Off,
    /// Launches are heard, and so counted, even if no records come any more.
    On,
}

/// Holding it also keeps the calls that take the subscription's handle apart, as CUPTI requires.
static PHASE: Mutex<Phase> = Mutex::new(Phase::AwaitingCuda);
/// Whether a context has been created since tracing was last turned off.
pub(super) static HAS_NEW_CONTEXT: AtomicBool = AtomicBool::new(false);

pub(super) fn is_awaiting_cuda() -> bool {
    *lock(&PHASE) == Phase::AwaitingCuda
}

/// Asks for the callbacks that stay on outside a window.
pub(super) fn subscribed(state: &State) {
    // CUPTI ties the GPU's clock to this one as CUDA starts. `prepare` reports any failure.
    if !state.driver.is_initialized() && !clock::is_replaced(&state.cupti) {
        _ = clock::register(&state.cupti);
    }
    let _phase = lock(&PHASE);
    set_calls(state, DriverCall::is_always_heard, true);
    set_callback(state, abi::CB_DOMAIN_STATE, abi::CBID_STATE_FATAL_ERROR, true);
    for id in [
        abi::CBID_RESOURCE_CU_INIT_FINISHED,
        abi::CBID_RESOURCE_CONTEXT_CREATED,
        abi::CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
        abi::CBID_RESOURCE_STREAM_CREATED,
        abi::CBID_RESOURCE_STREAM_DESTROY_STARTING,
        abi::CBID_RESOURCE_GRAPHNODE_CREATED,
        abi::CBID_RESOURCE_GRAPHNODE_CLONED,
        abi::CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING,
        abi::CBID_RESOURCE_GRAPH_NODE_UPDATED,
    ] {
        set_callback(state, abi::CB_DOMAIN_RESOURCE, id, true);
    }
}

fn subscriber(state: &State) -> abi::Handle {
    ptr::with_exposed_provenance_mut(state.subscriber)
}

fn set_callback(state: &State, domain: u32, id: u32, is_on: bool) {
    // SAFETY: the handle is CUPTI's. A version that lacks the callback refuses it.
    unsafe { (state.cupti.enable_callback)(is_on.into(), subscriber(state), domain, id) };
}

fn set_calls(state: &State, is_wanted: fn(DriverCall) -> bool, is_on: bool) {
    for (id, _) in (0..).zip(&state.calls).filter(|(_, call)| is_wanted(**call)) {
        set_callback(state, abi::CB_DOMAIN_DRIVER_API, id, is_on);
    }
}

/// CUDA has been initialised.
pub(super) fn prepare(state: &State) {
    // A later caller may be inside the driver, where it must not wait for one who is switching.
    static IS_CLAIMED: AtomicBool = AtomicBool::new(false);
    if IS_CLAIMED.swap(true, Relaxed) {
        return;
    }
    let mut phase = lock(&PHASE);
    register(state).unwrap_or_else(|cause| state.stop(&cause));
    *phase = Phase::Off;
    drop(phase);
    turn_on(state);
}

fn register(State { cupti, .. }: &State) -> Result<(), String> {
    if cupti.is_tracing() {
        return Err(TAKEN.to_owned());
    }
    clock::register(cupti)?;
    // SAFETY: the attribute is one byte, and the functions have the types that CUPTI expects.
    let status = unsafe {
        // One buffer keeps a stream's work in order, whichever threads launch it.
        let (attribute, mut value) = (abi::ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, 0_u8);
        (cupti.set_attribute)(attribute, &mut 1, (&raw mut value).cast());
        (cupti.register_buffers)(buffers::lend, buffers::take_back)
    };
    cupti.check("cuptiActivityRegisterCallbacks", status)
}

/// Whether CUPTI still traces for this client, as far as it will tell. Hold `PHASE` for this.
fn is_ours(state: &State) -> bool {
    if !state.has_stopped() {
        let (domain, id) = (abi::CB_DOMAIN_RESOURCE, abi::CBID_RESOURCE_CONTEXT_CREATED);
        let mut is_heard = 0;
        // SAFETY: the handle is CUPTI's, which refuses it once it has been shut down.
        unsafe { (state.cupti.callback_state)(&mut is_heard, subscriber(state), domain, id) };
        if is_heard == 0 {
            state.stop("CUPTI was shut down, by an error or by another library");
        } else if clock::is_replaced(&state.cupti) {
            state.stop(TAKEN);
        }
    }
    !state.has_stopped()
}

/// Whether there may be records to ask for. Until there are, nothing is lost, whoever has CUPTI.
pub(super) fn may_flush(state: &State) -> bool {
    let phase = lock(&PHASE);
    (*phase == Phase::On || buffers::are_lent()) && is_ours(state)
}

/// Starts tracing, if work is wanted.
pub(super) fn turn_on(state: &State) {
    if !state.is_wanted() {
        return;
    }
    let mut phase = lock(&PHASE);
    if *phase == Phase::Off {
        *phase = Phase::On;
        set_calls(state, DriverCall::is_launch, true);
        if is_ours(state)
            && let Err(cause) = enable(state)
        {
            disable(state);
            state.stop(&cause);
        }
    }
    state.expects_records.store(*phase == Phase::On, Relaxed);
}

/// Stops tracing, unless work is wanted. CUPTI 12 may wait for the GPU here.
pub(super) fn turn_off(state: &State) {
    let mut phase = lock(&PHASE);
    if *phase != Phase::On || state.is_wanted() {
        return;
    }
    state.expects_records.store(false, Relaxed);
    if is_ours(state) {
        if buffers::are_passed_over() {
            return;
        }
        disable(state);
        // A context that was created while tracing was on goes on timing its work, to no end,
        // until tracing has been turned on and off again in its lifetime.
        if HAS_NEW_CONTEXT.swap(false, Relaxed) {
            _ = enable(state);
            disable(state);
        }
    }
    set_calls(state, DriverCall::is_launch, false);
    *phase = Phase::Off;
}

fn enable(State { cupti, .. }: &State) -> Result<(), String> {
    // SAFETY: the buffers' callbacks are registered.
    let enable = |kind| cupti.check("cuptiActivityEnable", unsafe { (cupti.enable)(kind) });
    records::KINDS.into_iter().try_for_each(enable)
}

fn disable(state: &State) {
    for kind in records::KINDS {
        // SAFETY: the call has no preconditions.
        unsafe { (state.cupti.disable)(kind) };
    }
}
