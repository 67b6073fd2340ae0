//! The collector's life: it subscribes, hands work over from a thread of its own, and ends.

use super::work::Recipient;
use super::{
    abi, buffers, callbacks,
    library::{self, Cupti},
    state::{IS_FORKED, STATE, State},
    switch::{self, Phase, say_why_not},
};
use crate::inventory::describe;
use gpu_range_core::{
    Named, names, os_thread,
    sys::{ColdLock, atexit, env, lock, terminal::notice},
    thread::unrecorded,
};
use std::{
    collections::BTreeSet,
    mem, ptr,
    sync::{
        OnceLock,
        atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread,
    time::{Duration, Instant},
};

const FLUSH_INTERVAL: Duration = Duration::from_millis(25);
/// How long the end of a recording waits for the GPU. Work that has failed never finishes.
const DRAIN_LIMIT: Duration = Duration::from_secs(3);
/// How long it waits for CUPTI, which may itself be waiting for the GPU.
const REPLY_LIMIT: Duration = Duration::from_secs(10);

/// Asks the collector's thread to hand over all that is left, and to reply.
static DRAINS: OnceLock<Sender<Sender<()>>> = OnceLock::new();

/// CUPTI takes itself apart in `exit`.
static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// Gets ready for a recording, or says on stderr why it cannot. The first recipient is kept for good.
pub fn start(recipient: &'static dyn Recipient) {
    static STARTING: ColdLock<()> = ColdLock::new();
    if IS_FORKED.load(Relaxed) || IS_EXITING.load(Relaxed) {
        return;
    }
    unrecorded(|| match STARTING.with(|()| subscribe(recipient)) {
        Some(Ok(state)) => {
            state.is_started.store(true, Relaxed);
            if state.driver.is_initialized() {
                switch::prepare(state);
                finish_at_exit();
            }
            switch::turn_on(state);
        }
        Some(Err(why)) => say_why_not(&why),
        None => {}
    });
}

/// Starts collecting at once, if the recipient wants work. Else that, like stopping, takes a moment.
pub fn resume() {
    State::get().into_iter().for_each(|state| unrecorded(|| switch::turn_on(state)));
}

/// Stops collecting, and hands over what is still to come.
pub fn finish() {
    let (Some(state), Some(drains)) = (State::get(), DRAINS.get()) else { return };
    if !state.is_started.swap(false, Relaxed) {
        return;
    }
    unrecorded(|| {
        let (reply, done) = mpsc::channel();
        // Blocking on the channel could use up the thread's park token.
        let deadline = Instant::now() + REPLY_LIMIT;
        _ = drains.send(reply);
        while done.try_recv() == Err(mpsc::TryRecvError::Empty) {
            if Instant::now() > deadline {
                return notice(format_args!(
                    "CUPTI does not answer, so the last kernels are left out"
                ));
            }
            thread::sleep(Duration::from_micros(200));
        }
        if switch::phase() == Phase::AwaitingCuda {
            say_why_not("CUDA found no GPU, or the program did not use it");
        } else if state.has_launched.load(Relaxed) && !lock(&state.reader).has_read {
            say_why_not("CUPTI traced no launch, and may be too old for this GPU");
        }
    });
}

fn subscribe(recipient: &'static dyn Recipient) -> Result<&'static State, String> {
    const TAKEN: &str = "another profiler, such as nsys, ncu or torch.profiler, has CUPTI";
    if let Some(state) = STATE.get().filter(|_| switch::is_subscribed()) {
        return Ok(state);
    }
    // Such a tool subscribes only when CUDA starts, and would then find its place taken.
    if env::is_set("CUDA_INJECTION64_PATH") {
        return Err(format!("{TAKEN} (CUDA_INJECTION64_PATH is set)"));
    }
    let driver = library::driver()?;
    let cupti = Cupti::load(driver)?;
    let (is_started, is_behind, has_launched, reader, streams) = Default::default();
    let state = STATE.get_or_init(|| State {
        cupti,
        driver,
        recipient,
        is_started,
        is_behind,
        has_launched,
        reader,
        streams,
    });
    let mut handle = ptr::null_mut();
    // SAFETY: `dispatch` takes what CUPTI passes. Subscribing starts a thread of CUPTI's.
    match os_thread::without_signals(|| unsafe {
        (state.cupti.subscribe)(&mut handle, callbacks::dispatch, ptr::null_mut())
    }) {
        abi::ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED => return Err(TAKEN.to_owned()),
        status => state.cupti.check("cuptiSubscribe", status)?,
    }
    let (drains, requests) = mpsc::channel();
    os_thread::spawn(c"gpu-range CUPTI", move || run(state, &requests))
        .map_err(|error| format!("no thread could be started: {error}"))?;
    _ = (DRAINS.set(drains), callbacks::ON_SETUP.set(finish_at_exit));
    #[cfg(unix)]
    {
        extern "C" fn in_child() {
            IS_FORKED.store(true, Relaxed);
        }
        // SAFETY: the handler only sets a flag.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
    switch::subscribed(state, handle);
    Ok(state)
}

/// Exit handlers run last to first, so this one precedes those that CUDA has registered by now.
fn finish_at_exit() {
    extern "C" fn at_exit() {
        finish();
        IS_EXITING.store(true, Relaxed);
    }
    // Once for CUDA and once for its first context: later ones register nothing new.
    static CALLS: AtomicU32 = AtomicU32::new(0);
    if CALLS.fetch_add(1, Relaxed) < 2 {
        atexit(at_exit);
    }
}

/// With a context current, CUPTI's calls may wait for the GPU. This thread never has one.
fn run(state: &State, drains: &Receiver<Sender<()>>) {
    loop {
        let drain = drains.recv_timeout(FLUSH_INTERVAL);
        if IS_EXITING.load(Relaxed) || matches!(drain, Err(RecvTimeoutError::Disconnected)) {
            return;
        }
        switch::turn_on(state);
        switch::turn_off(state);
        flush(state, 0);
        if let Ok(reply) = drain {
            let deadline = Instant::now() + DRAIN_LIMIT;
            while buffers::are_lent() && Instant::now() < deadline {
                thread::sleep(Duration::from_micros(500));
                flush(state, 0);
            }
            flush(state, abi::ACTIVITY_FLAG_FLUSH_FORCED);
            _ = reply.send(());
        }
    }
}

/// Hands over the records that are complete, or all if it is forced.
fn flush(state: &State, flags: u32) {
    let mut dropped = 0;
    if buffers::are_lent() || state.is_on() && switch::phase() == Phase::On {
        // SAFETY: the buffers' callbacks are registered, and a null context means all.
        unsafe {
            (state.cupti.flush)(flags);
            (state.cupti.dropped_records)(ptr::null_mut(), 0, &mut dropped);
        }
    }
    let mut reader = lock(&state.reader);
    let mut batch = mem::take(&mut reader.batch);
    batch.forgotten.append(&mut reader.graphs.forgotten);
    state.is_behind.store(false, Relaxed);
    drop(reader);
    batch.dropped = dropped as u64;
    if batch.work.is_empty() && batch.forgotten.is_empty() && batch.dropped + batch.unfinished == 0
    {
        return;
    }
    batch.work.sort_by_key(|work| work.begin);
    for stream in batch.work.iter().map(|work| work.stream).collect::<BTreeSet<_>>() {
        batch.streams.push((stream, lock(&state.streams).name(stream.id)));
        if batch.devices.last().is_none_or(|(known, _)| *known != stream.device) {
            let name = names::given(Named::Device(stream.device));
            let name = name.unwrap_or_else(|| describe(state.driver, stream.device as i32).name);
            batch.devices.push((stream.device, name));
        }
    }
    state.recipient.deliver(batch);
}
