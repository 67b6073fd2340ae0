//! Everything that can be timed, by name, with what it needs round its loop.

use crate::sites;
use gpu_range::{Observer, TracingLayer, recorder::Recorder};
use std::{
    path::PathBuf,
    time::{Duration, Instant},
};
use tracing::Subscriber;
use tracing_subscriber::{layer::SubscriberExt, registry};

/// Few enough events to fit in the recorder's ring, so that the caller never waits for the disk.
const BURST: u64 = 4000;

fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// The contender before this one has evicted its code, and a new subscriber has yet to allocate.
fn warm_then_time(events: impl Fn(u64), count: u64) -> Duration {
    events(32);
    time(|| events(count))
}

fn trace_path() -> PathBuf {
    std::env::current_dir().unwrap().join("trace.json")
}

fn under(subscriber: impl Subscriber + Send + Sync, events: impl Fn(u64), count: u64) -> Duration {
    tracing::subscriber::with_default(subscriber, || warm_then_time(events, count))
}

/// The calling thread's time alone: whoever writes the events does so between bursts.
fn bursts(count: u64, burst: impl Fn(u64), between: impl Fn()) -> Duration {
    let timed_burst = |_| {
        let taken = time(|| burst(BURST));
        between();
        taken
    };
    // The first ones touch each page of the buffers.
    (0..10).map(timed_burst).for_each(drop);
    (0..count / BURST).map(timed_burst).sum()
}

struct Nothing;

impl Observer for Nothing {}

struct NoLayer;

impl<S: Subscriber> tracing_subscriber::Layer<S> for NoLayer {}

/// Runs a contender: a loop's name, after an optional `setup:`.
pub fn run(contender: &str, count: u64) -> Duration {
    let (setup, name) = contender.split_once(':').unwrap_or(("", contender));
    let events = events(name);
    _ = std::fs::remove_file(trace_path());
    match setup {
        "" => {
            tracing::callsite::rebuild_interest_cache();
            warm_then_time(events, count)
        }
        "layer" => under(registry().with(TracingLayer::new()), events, count),
        "lifetimes" => under(registry().with(TracingLayer::new().with_lifetimes()), events, count),
        "nvtx_layer" => under(registry().with(nvtx::tracing::NvtxLayer::default()), events, count),
        "no_layer" => under(registry().with(NoLayer), events, count),
        "observed" => {
            let _observation = gpu_range::observe(Nothing);
            time(|| events(count))
        }
        "caller" => {
            let _recorder = Recorder::start(trace_path()).unwrap();
            bursts(count, events, || std::thread::sleep(Duration::from_millis(2)))
        }
        "puffin" | "puffin_top" => {
            puffin::set_scopes_on(true);
            // puffin takes a lock only when a top-level scope ends.
            let burst = |count| {
                puffin::profile_scope_if!(setup == "puffin", "outer");
                events(count);
            };
            bursts(count, burst, || {
                puffin::GlobalProfiler::lock().new_frame();
                std::thread::sleep(Duration::from_millis(2));
            })
        }
        "written" => time(|| {
            let recorder = Recorder::start(trace_path()).unwrap();
            events(count);
            recorder.finish().unwrap();
        }),
        "chrome" => time(|| {
            let (layer, _flush) = tracing_chrome::ChromeLayerBuilder::new()
                .file(trace_path())
                .include_args(true)
                .include_locations(false)
                .build();
            under(registry().with(layer), events, count);
        }),
        _ => panic!("no setup is called {setup}"),
    }
}

pub fn events(name: &str) -> fn(u64) {
    macro_rules! by_name {
        ($($name:ident)*) => {
            match name {
                $(stringify!($name) => |count| sites::$name(count),)*
                _ => panic!("no loop is called {name}"),
            }
        };
    }
    by_name!(
        empty clock_reads range excluded group payload fields formatted start_end mark counter manual named
        registered poll many_sites plain_calls annotated_calls batched batched_payload batched_fields
        batched_span batched_deep batched_deep_payload nvtx2_range nvtx2_registered nvtx2_formatted nvtx1_range
        item stream correlated added adopted lent under_an_id shapes named_fields named_counter batched_item batched_correlated
        batched_mark nested nvtx2_shapes span_shapes span span_fields event puffin_scope puffin_data ittapi_task cpp_range cpp_colored cpp_payload
        cpp_start_end cpp_mark cpp_named cpp_many_sites cpp_roctx_group c_roctx c_fields c_counter c_batched
    )
}
