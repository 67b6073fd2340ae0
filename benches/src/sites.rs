//! The loops that are timed. Each makes `count` events, from eight sites to a turn.

use futures_core::Stream;
use gpu_range::{
    Attributes, counter, future_range, gpu_range, item_range, mark, push_range, scoped_range,
    start_range,
};
use std::{
    hint::black_box,
    pin::{Pin, pin},
    task::{Context, Poll, Waker},
    time::Duration,
};

/// Stands for the annotated code: the compiler must keep it, and assume that it touches memory.
macro_rules! work {
    ($i:ident) => {
        // SAFETY: the assembly is a comment.
        unsafe { std::arch::asm!("/* {} */", inout(reg) $i, options(nostack, preserves_flags)) }
    };
}

macro_rules! loops {
    ($($(#[$attribute:meta])* $name:ident [$($setup:tt)*] |$i:ident| $body:block)*) => {$(
        $(#[$attribute])*
        #[inline(never)]
        pub fn $name(count: u64) {
            let mut $i = 0_u64;
            $($setup)*
            for _ in 0..count / 8 {
                $body $body $body $body $body $body $body $body
            }
        }
    )*};
}

fn run_time_name() -> &'static str {
    black_box("a name from run time")
}

#[inline(always)]
fn clock() -> u64 {
    // SAFETY: every x86-64 processor has `rdtsc`.
    unsafe { std::arch::x86_64::_rdtsc() }
}

#[gpu_range]
#[inline(always)]
fn annotated(mut i: u64) -> u64 {
    work!(i);
    i
}

#[inline(never)]
fn opaque(mut i: u64) -> u64 {
    work!(i);
    i
}

struct Pending(u64);

impl Future for Pending {
    type Output = ();

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<()> {
        let mut i = self.0;
        work!(i);
        self.0 = i;
        Poll::Pending
    }
}

impl Stream for Pending {
    type Item = ();

    #[inline(always)]
    fn poll_next(self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<()>> {
        self.poll(context).map(Some)
    }
}

fn context() -> Context<'static> {
    Context::from_waker(Waker::noop())
}

loops! {
    empty [] |i| { work!(i); }
    clock_reads [] |i| { i ^= clock(); work!(i); i ^= clock(); }
    range [] |i| { i = annotated(i); }
    excluded [] |i| { scoped_range!("excluded"); work!(i); }
    group [] |i| { scoped_range!("multiply", group = "linear algebra"); work!(i); }
    payload [] |i| { scoped_range!("payload", payload = i); work!(i); }
    fields [] |i| { scoped_range!("fields", fields(step = i, tokens = i + 1, loss = 0.25)); work!(i); }
    formatted [] |i| { scoped_range!("step {i} tokens {} loss {}", i + 1, black_box(0.25)); work!(i); }
    start_end [] |i| { let range = start_range!("start"); work!(i); range.end(); }
    mark [] |i| { mark!("mark"); work!(i); }
    counter [] |i| { counter!("counter", i); work!(i); }
    manual [] |i| { push_range!("manual"); work!(i); _ = gpu_range::pop_range(); }
    named [let name = run_time_name();] |i| { let _guard = Attributes::new(name).scoped(); work!(i); }
    registered [let node = Attributes::new(run_time_name()).register();] |i| { let _guard = node.scoped(); work!(i); }
    poll [
        let (mut future, mut context) = (pin!(future_range!("poll", Pending(i))), context());
        work!(i);
        black_box(i);
    ] |i| { _ = future.as_mut().poll(&mut context); }

    item [
        let mut items = item_range!("item", std::iter::repeat_with(|| work!(i)));
    ] |i| { items.next(); }
    stream [
        let (mut stream, mut context) = (pin!(item_range!("stream", Pending(i))), context());
        work!(i);
        black_box(i);
    ] |i| { _ = stream.as_mut().poll_next(&mut context); }
    correlated [] |i| { scoped_range!("request", correlation = i); work!(i); }
    added [] |i| { scoped_range!("added"); work!(i); gpu_range::add_fields!(tokens = i); }
    adopted [let parent = black_box(gpu_range::Parent::current());] |i| { scoped_range!("chunk", parent = parent); work!(i); }
    lent [] |i| { black_box(gpu_range::Parent::current()); work!(i); }
    under_an_id [scoped_range!("request", correlation = 7);] |i| { i = annotated(i); }
    shapes [let shape = black_box([8_usize, 512, 4096]);] |i| {
        scoped_range!("shapes", fields(limit = Some(i), waited = Duration::from_micros(i), shape));
        work!(i);
    }
    named_fields [let name = run_time_name();] |i| {
        let _guard = Attributes::new(name).field("step", i).field("tokens", i + 1).field("loss", 0.25).scoped();
        work!(i);
    }
    named_counter [let name = run_time_name();] |i| { Attributes::new(name).counter(i); work!(i); }

    // A body too large to duplicate makes the guard's own test run as well.
    plain_calls [] |i| { i = (0..i % 2 + 1).fold(i, |i, _| opaque(i)); }
    annotated_calls [] |i| { scoped_range!("calls"); i = (0..i % 2 + 1).fold(i, |i, _| opaque(i)); }

    #[gpu_range(batch)] batched [] |i| { i = annotated(i); }
    #[gpu_range(batch)] batched_payload [] |i| { scoped_range!("payload", payload = i); work!(i); }
    #[gpu_range(batch)] batched_fields [] |i| {
        scoped_range!("fields", fields(step = i, tokens = i + 1, loss = 0.25));
        work!(i);
    }

    #[gpu_range(batch)] batched_item [
        let mut items = item_range!("item", std::iter::repeat_with(|| work!(i)));
    ] |i| { items.next(); }
    #[gpu_range(batch)] batched_correlated [] |i| { scoped_range!("request", correlation = i); work!(i); }
    #[gpu_range(batch)] batched_mark [] |i| { mark!("mark"); work!(i); }
    #[gpu_range] nested [] |i| { i = annotated(i); }
    #[gpu_range(batch)] batched_span [] |i| { let _span = tracing::info_span!("span").entered(); work!(i); }

    nvtx2_range [] |i| { let _range = nvtx::LocalRange::new(c"range"); work!(i); }
    nvtx2_registered [
        let domain = nvtx::Domain::new(c"peer");
        let label = domain.register_string(c"range");
    ] |i| { let _range = domain.local_range(label); work!(i); }
    nvtx2_formatted [] |i| {
        let label = format!("step {i} tokens {} loss {}", i + 1, black_box(0.25));
        let _range = nvtx::LocalRange::new(nvtx::Str::from_string_lossy(label));
        work!(i);
    }
    nvtx2_shapes [let shape = black_box([8_usize, 512, 4096]);] |i| {
        let label = format!("limit {i} waited {} shape {shape:?}", Duration::from_micros(i).as_nanos());
        let _range = nvtx::LocalRange::new(nvtx::Str::from_string_lossy(label));
        work!(i);
    }
    nvtx1_range [] |i| { let _range = nvtx1::range!("range"); work!(i); }
    span [] |i| { let _span = tracing::info_span!("span").entered(); work!(i); }
    span_fields [] |i| {
        let _span = tracing::info_span!("span", step = i, tokens = i + 1, loss = 0.25).entered();
        work!(i);
    }
    span_shapes [let shape = black_box([8_usize, 512, 4096]);] |i| {
        let waited = Duration::from_micros(i).as_nanos() as u64;
        let _span = tracing::info_span!("span", limit = Some(i), waited, ?shape).entered();
        work!(i);
    }
    event [] |i| { tracing::info!("event"); work!(i); }
    puffin_scope [] |i| { puffin::profile_scope!("scope"); work!(i); }
    puffin_data [] |i| {
        puffin::profile_scope!("scope", format!("step {i} tokens {} loss {}", i + 1, black_box(0.25)));
        work!(i);
    }
    ittapi_task [let domain = ittapi::Domain::new("peer");] |i| {
        let _task = ittapi::Task::begin(&domain, "task");
        work!(i);
    }
}

macro_rules! eight_deep {
    ($($name:ident |$i:ident| ($($options:tt)*);)*) => {$(
        #[gpu_range(batch)]
        pub fn $name(count: u64) {
            let mut $i = 0_u64;
            for _ in 0..count / 8 {
                eight_deep!(@ $i ($($options)*) 1 2 3 4 5 6 7 8);
            }
        }
    )*};
    (@ $i:ident $options:tt $($level:tt)*) => {
        $(let _ = $level; scoped_range! $options; work!($i);)*
    };
}

eight_deep! {
    batched_deep |i| ("deep");
    batched_deep_payload |i| ("deep", payload = i);
}

macro_rules! ten {
    ($($code:tt)*) => { $($code)* $($code)* $($code)* $($code)* $($code)* $($code)* $($code)* $($code)* $($code)* $($code)* };
}

/// 2,000 distinct sites, in functions of 100, and one such function by a known name to measure.
macro_rules! many_sites {
    ($($name:ident $hundred:ident |$i:ident| $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[inline(never)]
        fn $hundred(mut $i: u64) -> u64 {
            ten!(ten!($body););
            $i
        }

        pub fn $name(count: u64) {
            for mut turn in 0..count / 2000 {
                turn = $hundred(turn);
                many_sites!(@ turn $i $body 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19);
                black_box(turn);
            }
        }
    )*};
    (@ $turn:ident $i:ident $body:block $($number:literal)*) => {$({
        #[inline(never)]
        fn hundred(mut $i: u64) -> u64 {
            ten!(ten!($body););
            $i ^ $number
        }
        $turn = hundred($turn);
    })*};
}

many_sites! {
    many_sites hundred_sites |i| { scoped_range!("site"); work!(i); }
}

#[unsafe(no_mangle)]
#[inline(never)]
pub fn hundred_formatted_sites(mut i: u64) -> u64 {
    ten!(ten!({ scoped_range!("site {i}"); work!(i); }););
    i
}

unsafe extern "C" {
    pub safe fn cpp_range(count: u64);
    pub safe fn cpp_colored(count: u64);
    pub safe fn cpp_payload(count: u64);
    pub safe fn cpp_start_end(count: u64);
    pub safe fn cpp_mark(count: u64);
    pub safe fn cpp_named(count: u64);
    pub safe fn cpp_many_sites(count: u64);
    pub safe fn cpp_roctx_group(count: u64);
    pub safe fn c_roctx(count: u64);
    pub safe fn c_fields(count: u64);
    pub safe fn c_counter(count: u64);
    pub safe fn c_batched(count: u64);
}
