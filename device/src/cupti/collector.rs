//! The collector's life: it subscribes, hands work over from a thread of its own, and ends.

use super::{
    abi, buffers, callbacks,
    calls::DriverCall,
    library::{self, Cupti},
    right_of_way,
    state::{IS_FORKED, STATE, State, report_loss, say_why_not},
    switch::{self, TAKEN},
    work::Recipient,
};
use crate::{cuda::Driver, inventory::describe};
use gpu_range_core::{
    Named, names, notice_once, os_thread,
    sys::{ColdLock, atexit, env, lock, terminal::notice},
    thread::unrecorded,
};
use std::{
    collections::BTreeSet,
    mem, ptr,
    sync::{
        OnceLock,
        atomic::{
            AtomicBool, AtomicU32,
            Ordering::{Relaxed, Release},
        },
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
/// The same for a snapshot.
const ROUND_LIMIT: Duration = Duration::from_secs(1);

/// Has the collector's thread make a round at once.
struct Request {
    /// It is to hand over all that is left, not only what has finished.
    drains: bool,
    /// It is dropped afterwards.
    _done: Sender<()>,
}

static REQUESTS: OnceLock<Sender<Request>> = OnceLock::new();

static IS_PAUSE_ASKED: AtomicBool = AtomicBool::new(false);

/// CUPTI takes itself apart in `exit`.
static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// Held while CUPTI is loaded. It has the recipient of a recording that waits for that.
static WAITING: ColdLock<Option<&'static dyn Recipient>> = ColdLock::new();
static IS_WAITING: AtomicBool = AtomicBool::new(false);

/// When CUPTI is loaded. From then on it slows the program, even with tracing off.
#[derive(Clone, Copy, PartialEq)]
pub enum Loading {
    /// As the recording starts.
    AtOnce,
    /// When work is first wanted.
    Late,
}

/// Gets ready for a recording, or says on stderr why it cannot. The first recipient is kept for good.
pub fn start(recipient: &'static dyn Recipient, loading: Loading) {
    WAITING.with(|waiting| *waiting = Some(recipient));
    IS_WAITING.store(true, Relaxed);
    connect_if(|recipient| loading == Loading::AtOnce || recipient.wants_work());
}

/// Starts collecting at once, if the recipient wants work. Else that, like stopping, takes a moment.
pub fn resume() {
    if IS_WAITING.load(Relaxed) {
        connect_if(|recipient| recipient.wants_work());
    }
    State::get().into_iter().for_each(|state| unrecorded(|| switch::turn_on(state)));
}

/// Has the collector's thread stop tracing now, unless work is wanted. CUPTI 12 could make the
/// calling thread wait for the GPU.
pub fn pause() {
    if State::get().is_some() && !IS_PAUSE_ASKED.swap(true, Relaxed) {
        request(false);
    }
}

fn connect_if(is_due: impl FnOnce(&dyn Recipient) -> bool) {
    if IS_FORKED.load(Relaxed) || IS_EXITING.load(Relaxed) {
        return;
    }
    WAITING.with(|waiting| {
        if let Some(recipient) = waiting.take_if(|recipient| is_due(*recipient)) {
            unrecorded(|| connect(recipient));
            IS_WAITING.store(false, Relaxed);
        }
    });
}

fn connect(recipient: &'static dyn Recipient) {
    let state = match (STATE.get(), library::driver()) {
        (Some(state), _) => state,
        (None, Err(cause)) => return say_why_not(&cause),
        (None, Ok(driver)) => match subscribe(driver, recipient) {
            Ok(state) => state,
            Err(cause) => return report_loss(recipient, &cause),
        },
    };
    state.stop_cause.get().into_iter().for_each(|cause| report_loss(recipient, cause));
    state.is_started.store(true, Relaxed);
    if state.driver.is_initialized() {
        switch::prepare(state);
        finish_at_exit();
    }
    switch::turn_on(state);
}

/// Stops collecting, and hands over what is still to come.
pub fn finish() {
    if IS_WAITING.swap(false, Relaxed) {
        WAITING.with(Option::take);
    }
    let Some(state) = State::get() else { return };
    if !state.is_started.load(Relaxed) || state.is_finishing.swap(true, Relaxed) {
        return;
    }
    unrecorded(|| {
        if !is_done_within(REPLY_LIMIT, request(true)) {
            notice(format_args!("CUPTI does not answer, so the last kernels are left out"));
        } else if switch::is_awaiting_cuda() {
            say_why_not("CUDA found no GPU, or the program did not use it");
        }
    });
    state.is_started.store(false, Relaxed);
    state.is_finishing.store(false, Release);
}

/// Hands over the work that CUPTI has ready, and waits for no other.
pub fn collect() {
    let is_started = State::get().is_some_and(|state| state.is_started.load(Relaxed));
    if is_started && !IS_EXITING.load(Relaxed) && !is_done_within(ROUND_LIMIT, request(false)) {
        notice_once!("CUPTI is slow to answer, so some kernels are left to a later snapshot");
    }
}

/// The device memory that the process has, of what it got since CUPTI was loaded. `None` before that.
#[inline]
pub fn live_bytes() -> Option<u64> {
    Some(State::get()?.live_bytes.load(Relaxed))
}

fn request(drains: bool) -> Receiver<()> {
    let (_done, done) = mpsc::channel();
    REQUESTS.get().map(|requests| requests.send(Request { drains, _done }));
    done
}

fn is_done_within(limit: Duration, done: Receiver<()>) -> bool {
    let deadline = Instant::now() + limit;
    // Blocking on the channel could use up the thread's park token.
    while done.try_recv() == Err(mpsc::TryRecvError::Empty) {
        if Instant::now() > deadline {
            return false;
        }
        thread::sleep(Duration::from_micros(200));
    }
    true
}

fn subscribe(
    driver: &'static Driver,
    recipient: &'static dyn Recipient,
) -> Result<&'static State, String> {
    // Such a tool subscribes only when CUDA starts, and would then find its place taken.
    if env::is_set("CUDA_INJECTION64_PATH") {
        return Err(format!("{TAKEN} (CUDA_INJECTION64_PATH is set)"));
    }
    let (cupti, mut handle) = (Cupti::load(driver)?, ptr::null_mut());
    // SAFETY: `dispatch` takes what CUPTI passes. Subscribing starts a thread of CUPTI's.
    match os_thread::without_signals(|| unsafe {
        (cupti.subscribe)(&mut handle, callbacks::dispatch, ptr::null_mut())
    }) {
        abi::ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED => return Err(TAKEN.to_owned()),
        status => cupti.check("cuptiSubscribe", status)?,
    }
    let [is_started, is_finishing, expects_records, is_behind, has_news] = Default::default();
    let (stop_cause, reader, streams, allocations, live_bytes) = Default::default();
    let state = STATE.get_or_init(|| State {
        calls: DriverCall::by_id(&cupti),
        cupti,
        driver,
        recipient,
        subscriber: handle.expose_provenance(),
        is_started,
        is_finishing,
        expects_records,
        is_behind,
        has_news,
        stop_cause,
        reader,
        streams,
        allocations,
        live_bytes,
    });
    let (sender, requests) = mpsc::channel();
    match os_thread::spawn(c"gpu-range CUPTI", move || run(state, &requests)) {
        Ok(()) => _ = REQUESTS.set(sender),
        Err(error) => state.stop(&format!("no thread could be started: {error}")),
    }
    _ = callbacks::ON_SETUP.set(finish_at_exit);
    #[cfg(unix)]
    {
        extern "C" fn in_child() {
            IS_FORKED.store(true, Relaxed);
        }
        // SAFETY: the handler only sets a flag.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
    switch::subscribed(state);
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
fn run(state: &State, requests: &Receiver<Request>) {
    loop {
        let request = requests.recv_timeout(FLUSH_INTERVAL);
        if IS_EXITING.load(Relaxed) || matches!(request, Err(RecvTimeoutError::Disconnected)) {
            return;
        }
        let drains = request.as_ref().is_ok_and(|request| request.drains);
        IS_PAUSE_ASKED.store(false, Relaxed);
        right_of_way::claim(|| (switch::turn_on(state), switch::turn_off(state)));
        if state.expects_records.load(Relaxed) {
            buffers::age_recent_work();
        }
        // Another client would get a new buffer at each flush, and keep them all.
        let may_flush = || switch::may_flush(state) && !buffers::are_passed_over();
        if may_flush() || drains && switch::may_flush(state) {
            flush(state, 0);
        }
        if drains {
            let deadline = Instant::now() + DRAIN_LIMIT;
            while buffers::are_lent() && may_flush() && Instant::now() < deadline {
                thread::sleep(Duration::from_micros(500));
                flush(state, 0);
                deliver(state);
            }
            if buffers::are_lent() && may_flush() {
                lock(&state.reader).is_forced = true;
                flush(state, abi::ACTIVITY_FLAG_FLUSH_FORCED);
                lock(&state.reader).is_forced = false;
            }
        }
        deliver(state);
    }
}

/// Has CUPTI give back the buffers whose work is complete, or all if it is forced.
fn flush(state: &State, flags: u32) {
    let mut dropped = 0;
    // SAFETY: the buffers' callbacks are registered, and a null context means all.
    right_of_way::claim(|| unsafe {
        (state.cupti.flush)(flags);
        (state.cupti.dropped_records)(ptr::null_mut(), 0, &mut dropped);
    });
    lock(&state.reader).batch.dropped += dropped as u64;
}

/// Launches that have had no record are news too.
fn deliver(state: &State) {
    let has_news = state.has_news.swap(false, Relaxed);
    let complete_until = buffers::lent_since().unwrap_or_else(Instant::now);
    let mut reader = lock(&state.reader);
    let mut batch = mem::take(&mut reader.batch);
    batch.forgotten.append(&mut reader.graphs.forgotten);
    state.is_behind.store(false, Relaxed);
    drop(reader);
    let records = batch.work.len() + batch.untimed.len();
    if !has_news && records == 0 && batch.forgotten.is_empty() && batch.dropped == 0 {
        return;
    }
    // So is it that nothing ran before this work, which a later batch may be the first to know.
    state.has_news.fetch_or(batch.work.iter().any(|work| work.begin > complete_until), Relaxed);
    batch.complete_until = Some(complete_until);
    batch.work.sort_by_key(|work| work.begin);
    for stream in batch.work.iter().map(|work| work.stream).collect::<BTreeSet<_>>() {
        batch.streams.push((stream, lock(&state.streams).name(stream.id)));
        if batch.devices.last().is_none_or(|(known, _)| *known != stream.device) {
            let name = names::given(Named::Device(stream.device));
            let ask = || describe(state.driver, stream.device as i32).name;
            let name = name.unwrap_or_else(|| right_of_way::claim(ask));
            batch.devices.push((stream.device, name));
        }
    }
    state.recipient.deliver(batch);
}
