//! A ROCTx library that needs only rustc. `conformance/` has a stricter one.

mod log;

use log::{say, text};
use std::{
    ffi::{c_char, c_int},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

macro_rules! calls {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $value:expr, $line:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: $type),*) -> $result {
            say($line.to_owned());
            $value
        }
    )*};
}

static NEXT_ID: AtomicU64 = AtomicU64::new(1);

calls! {
    roctxMarkA(name: *const c_char) -> () = (), format!("mark {}", text(name));
    roctxRangePushA(name: *const c_char) -> c_int = 0, format!("push {}", text(name));
    roctxRangePop() -> c_int = 0, "pop";
    roctxRangeStartA(name: *const c_char) -> u64 = NEXT_ID.fetch_add(1, Relaxed), format!("start {}", text(name));
    roctxRangeStop(id: u64) -> () = (), format!("stop {id}");
    roctxProfilerPause(_thread: u64) -> c_int = 0, "pause";
    roctxProfilerResume(_thread: u64) -> c_int = 0, "resume";
    roctxNameOsThread(name: *const c_char) -> c_int = 0, format!("thread {}", text(name));
}
