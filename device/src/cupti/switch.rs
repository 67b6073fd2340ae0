//! Turns CUPTI's tracing on and off.

use super::{
    abi::{self, Handle},
    buffers, records,
    state::State,
};
use gpu_range_core::sys::{lock, terminal::notice};
use std::{
    ffi::CStr,
    ptr,
    sync::{
        Mutex, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

/// Above the id of any function of the driver.
const CALL_LIMIT: u32 = 2048;

/// What a function of the driver does.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum DriverCall {
    Launch,
    LaunchGraph,
    BeginCapture,
    EndCapture,
    Other,
}

impl DriverCall {
    /// Going by names finds the variants that each release adds. CUDA's runtime and its libraries
    /// all end in these functions.
    fn named(name: &str) -> Self {
        let calls = [
            ("cuLaunchHostFunc", Self::Other),
            ("cuLaunch", Self::Launch),
            ("cuMemcpy", Self::Launch),
            ("cuMemset", Self::Launch),
            ("cuGraphLaunch", Self::LaunchGraph),
            ("cuStreamBeginCapture", Self::BeginCapture),
            ("cuStreamEndCapture", Self::EndCapture),
        ];
        calls.iter().find(|(start, _)| name.starts_with(start)).map_or(Self::Other, |call| call.1)
    }

    #[inline]
    pub(super) fn with_id(id: u32) -> Self {
        SUBSCRIPTION
            .get()
            .and_then(|own| own.calls.get(id as usize).copied())
            .unwrap_or(Self::Other)
    }
}

struct Subscription {
    handle: usize,
    calls: Vec<DriverCall>,
}

static SUBSCRIPTION: OnceLock<Subscription> = OnceLock::new();
static PHASE: Mutex<Phase> = Mutex::new(Phase::AwaitingCuda);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    /// Tracing waits for CUDA, so that a child which is forked before that can use the GPU.
    AwaitingCuda,
    Off,
    On,
    Failed,
}

/// Asks for the callbacks that are rare enough to stay on outside a window.
pub(super) fn subscribed(state: &State, handle: Handle) {
    let call = |id| {
        let mut name = ptr::null();
        // SAFETY: CUPTI writes a static C string, or null.
        let name = unsafe {
            (state.cupti.callback_name)(abi::CB_DOMAIN_DRIVER_API, id, &mut name);
            if name.is_null() { c"" } else { CStr::from_ptr(name) }
        };
        DriverCall::named(name.to_str().unwrap_or_default())
    };
    let calls = (0..CALL_LIMIT).map(call).collect();
    _ = SUBSCRIPTION.set(Subscription { handle: handle.expose_provenance(), calls });
    set_calls(state, [DriverCall::BeginCapture, DriverCall::EndCapture], true);
    for id in [
        abi::CBID_RESOURCE_CU_INIT_FINISHED,
        abi::CBID_RESOURCE_CONTEXT_CREATED,
        abi::CBID_RESOURCE_STREAM_CREATED,
        abi::CBID_RESOURCE_STREAM_DESTROY_STARTING,
        abi::CBID_RESOURCE_GRAPHNODE_CREATED,
        abi::CBID_RESOURCE_GRAPHNODE_CLONED,
        abi::CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING,
        abi::CBID_RESOURCE_GRAPH_NODE_UPDATED,
    ] {
        // SAFETY: the handle is CUPTI's. A version that lacks the callback refuses it.
        unsafe { (state.cupti.enable_callback)(1, handle, abi::CB_DOMAIN_RESOURCE, id) };
    }
}

pub(super) fn is_subscribed() -> bool {
    SUBSCRIPTION.get().is_some()
}

pub(super) fn phase() -> Phase {
    *lock(&PHASE)
}

fn set_calls(state: &State, wanted: [DriverCall; 2], is_on: bool) {
    let Some(Subscription { handle, calls }) = SUBSCRIPTION.get() else { return };
    let handle = ptr::with_exposed_provenance_mut(*handle);
    for (id, _) in (0..).zip(calls).filter(|(_, call)| wanted.contains(call)) {
        // SAFETY: the handle is CUPTI's.
        unsafe {
            (state.cupti.enable_callback)(is_on.into(), handle, abi::CB_DOMAIN_DRIVER_API, id)
        };
    }
}

/// CUDA has been initialised.
pub(super) fn prepare(state: &State) {
    // A later caller may be inside the driver, where it must not wait for one who is switching.
    static IS_CLAIMED: AtomicBool = AtomicBool::new(false);
    if IS_CLAIMED.swap(true, Relaxed) {
        return;
    }
    change(Phase::AwaitingCuda, || {
        let cupti = &state.cupti;
        // SAFETY: each attribute is one byte, and the functions have the types that CUPTI expects.
        unsafe {
            // One buffer keeps a stream's work in order, whichever threads launch it.
            for (attribute, mut value) in [
                (abi::ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, 1_u8),
                (abi::ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, 0),
            ] {
                (cupti.set_attribute)(attribute, &mut 1, (&raw mut value).cast());
            }
            records::timestamp();
            let status = (cupti.register_clock)(records::timestamp);
            cupti.check("cuptiActivityRegisterTimestampCallback", status)?;
            let status = (cupti.register_buffers)(buffers::lend, buffers::take_back);
            cupti.check("cuptiActivityRegisterCallbacks", status).map(|()| Phase::Off)
        }
    });
    turn_on(state);
}

/// Starts tracing, if work is wanted.
pub(super) fn turn_on(state: &State) {
    if !state.is_on() {
        return;
    }
    change(Phase::Off, || {
        set_calls(state, [DriverCall::Launch, DriverCall::LaunchGraph], true);
        let enabled = records::KINDS.into_iter().try_for_each(|kind| {
            // SAFETY: the buffers' callbacks are registered.
            state.cupti.check("cuptiActivityEnable", unsafe { (state.cupti.enable)(kind) })
        });
        enabled.map(|()| Phase::On).inspect_err(|_| disable(state))
    });
}

/// Stops tracing, unless work is wanted. CUPTI 12 may wait for the GPU here.
pub(super) fn turn_off(state: &State) {
    change(Phase::On, || {
        if state.is_on() {
            return Ok(Phase::On);
        }
        disable(state);
        Ok(Phase::Off)
    });
}

fn disable(state: &State) {
    for kind in records::KINDS {
        // SAFETY: the call has no preconditions.
        unsafe { (state.cupti.disable)(kind) };
    }
    set_calls(state, [DriverCall::Launch, DriverCall::LaunchGraph], false);
}

fn change(from: Phase, step: impl FnOnce() -> Result<Phase, String>) {
    let mut phase = lock(&PHASE);
    if *phase == from {
        *phase = step().inspect_err(|why| say_why_not(why)).unwrap_or(Phase::Failed);
    }
}

pub(super) fn say_why_not(why: &str) {
    notice(format_args!("no kernels are recorded: {why}"));
}
