//! Annotate Rust code once, and whichever GPU profiler runs the program shows the ranges: NVIDIA's
//! (NVTX), AMD's (ROCTx), Intel's (ITT) or the built-in recorder. With no profiler, a range costs
//! one load and one branch and evaluates no argument, so libraries can ship with them in.
//!
//! ```
//! use gpu_range::{counter, gpu_range, mark, scoped_range};
//!
//! struct Engine {
//!     layers: usize,
//! }
//!
//! #[gpu_range(domain = "engine")] // every method: `Engine::step`, ..
//! impl Engine {
//!     #[gpu_range(color = "orange", fields(step, tokens = input.len()))]
//!     fn step(&self, step: u64, input: &[u32]) {
//!         for layer in 0..self.layers {
//!             scoped_range!("layer", payload = layer); // to the end of this block
//!         }
//!         mark!("step {step} done"); // formatted only while recording
//!         counter!("tokens", input.len());
//!     }
//! }
//!
//! Engine { layers: 2 }.step(0, &[1, 2, 3]);
//! ```
//!
//! There is nothing to initialise: the first annotation that runs looks for profilers.
//!
//! # Options
//!
//! One grammar serves every macro. An option that makes no sense for a form is a compile error.
//!
//! | Option | Meaning |
//! |---|---|
//! | `"text"` first, or `name = ..` | The label: a literal, a `const`, or `format!` syntax. Default: `function` or `Type::method`. |
//! | `color` | A CSS name, `"#rgb"`, `"#rrggbb"`, `0xRRGGBB`, `0xAARRGGBB` or a const [`Color`]. |
//! | `domain`, `category`, `group` | Const strings. A group makes the label `name::group`. |
//! | `payload` | One [`Number`]. |
//! | `fields(a, b = expr, c = %display, d = ?debug)` | Named, typed values: see [`Field`]. |
//! | `start_end` | A start/end range in place of push/pop. On a future, one for its whole life. |
//! | `batch` | The ranges nested in this one reach Nsight Systems in bulk. For applications. |
//! | `capture` | Holds the profiler's [capture window](Capture) open. |
//! | `sync`, `stream = s` | Waits for the GPU at both ends; times the range on a [stream](device::Stream). |
//! | `verbose` | Off unless `GPU_RANGE_FILTER` includes it. |
//! | `skip`, `crate = path` | Leaves a function of a block alone; reaches this crate by another path. |
//! | `operations = NAME` | On an `extern` block, declares its [`Operations`]. |
//!
//! # Variables
//!
//! | Variable | Effect |
//! |---|---|
//! | `GPU_RANGE_FILTER` | Globs on `label` or `domain@label`, with commas between. `-` excludes; `off` silences. |
//! | `GPU_RANGE_TRACE` | With the feature `recorder`, writes a trace to this file and prints a summary. |
//! | `GPU_RANGE_BATCH=0` | Keeps every range live. |
//! | `GPU_RANGE_ROCTX` | `sdk`, `legacy`, a library's path, or `off`. |
//! | `GPU_RANGE_LOG=1` | Prints the [`status`], and each site's `nsys` and `ncu` filter. |
#![warn(missing_docs)]

mod control;
pub mod device;
mod event;
mod forms;
mod naming;
mod observer;
mod outputs;
#[cfg(feature = "recorder")]
pub mod recorder;
mod site;
mod stack;
mod sys;
pub mod testing;
mod thread;

pub use control::{
    capture::Capture,
    gate::{is_recording, set_enabled},
    status::{Status, status},
};
pub use device::GpuId;
pub use event::value::{Field, Number, Value};
#[cfg(feature = "tracing")]
pub use forms::tracing_layer::{TracingLayer, WhileAttached};
pub use forms::{
    attributes::{Attributes, Paint, Registered},
    foreign::{Operation, Operations},
    guard::Guard,
    manual::{NoOpenRange, pop_range},
    range::Range,
};
pub use gpu_range_color::{Color, ParseColorError};
pub use naming::name_thread;
pub use observer::{Event, Kind, Observation, Observer, observe, with_correlation};
pub use site::Site;

/// Puts a range round a function, or round each function of an `impl`, a trait, an inline `mod`
/// or an `extern` block. The signature, the drop order and the compiler's messages stay the same.
///
/// ```
/// use gpu_range::{gpu_range, testing};
///
/// struct Model;
///
/// #[gpu_range(category = "model")]
/// impl Model {
///     fn forward(&self) {}
///
///     #[gpu_range(skip)]
///     fn len(&self) -> usize { 0 }
///
///     async fn fetch(&self) {} // one range for each poll
/// }
///
/// let events = testing::record(|| (Model.forward(), Model.len()));
/// assert_eq!(events.labels(), ["Model::forward"]);
/// ```
///
/// See the [crate's page](crate#options) for the options.
pub use gpu_range_macros::gpu_range;

/// What the macros expand to. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::{
        __statements as statements, Color, Guard, Range,
        control::capture::Window,
        device::stream::stream,
        event::{
            probe::Probe,
            text::Text,
            value::{field, number},
        },
        forms::{
            Form,
            async_fn::{AtFirstPoll, Call, ReturnType, call_once, during},
            foreign::{Unlinted, operation, operations, returned},
            future::{EachPoll, Hooked, WholeLife, Windowed, into_future},
            instant::{Counter, Mark},
            manual::Manual,
            on_device::OnDevice,
        },
        site::{
            callsite::Callsite,
            spec::{Spec, checked},
        },
    };
    pub use core::{
        any::type_name,
        format_args,
        future::Future,
        option::Option::{None, Some},
        option_env,
    };
    pub use gpu_range_macros::{
        counter, future_range, mark, push_range, scoped_range, start_range,
    };
}
