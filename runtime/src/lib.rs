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
//! # Seeing the ranges
//!
//! There is nothing to initialise: the first annotation that runs looks for profilers. If ranges do
//! not show, `GPU_RANGE_LOG=1` says why.
//!
//! ```sh
//! nsys profile -t cuda,nvtx target/release/app                           # NVIDIA
//! ncu --nvtx --nvtx-include 'engine@Engine::step/' target/release/app
//! rocprofv3 --marker-trace --kernel-trace -- target/release/app          # AMD
//! unitrace --chrome-itt-logging --chrome-kernel-logging target/release/app   # Intel, with `itt`
//!
//! # With no profiler. The binary must depend on gpu-range itself.
//! GPU_RANGE_TRACE=trace.json cargo run --release --features gpu-range/recorder
//! ```
//!
//! # Forms
//!
//! | Form | Makes |
//! |---|---|
//! | [`#[gpu_range(label, options)]`](macro@gpu_range) | A range for each call of a function, or each poll of its future. |
//! | [`scoped_range!(label, options);`](scoped_range) | A range to the end of the block, or round a `{ block }` given last. |
//! | [`start_range!(label, options)`](start_range) | A [`Range`], which may overlap others and end on any thread. |
//! | [`future_range!(label, options, future)`](future_range) | A range for each poll. |
//! | [`item_range!(label, options, iterator)`](item_range) | A range for each `next` or `poll_next`. |
//! | [`push_range!(label, options)`](push_range) | A range that [`pop_range`] ends. |
//! | [`mark!(label, options)`](mark) | An instant. |
//! | [`counter!(label, value, options)`](counter) | A sample on a plotted track. |
//! | [`add_fields!(name = value)`](add_fields) | More fields for the innermost range. |
//! | [`Attributes`] | The same, from names that are known only at run time. |
//!
//! # Options
//!
//! The label and each option may be left out. An option that makes no sense for a form is a compile error.
//!
//! | Option | Meaning |
//! |---|---|
//! | `"text"` first, or `name = ..` | The label: a literal, a `const`, or `format!` syntax. Default: `function` or `Type::method`. |
//! | `color` | A CSS name, `"#rgb"`, `"#rrggbb"`, `0xRRGGBB`, `0xAARRGGBB` or a const [`Color`]. |
//! | `domain`, `category`, `group` | Const strings. A group makes the label `name::group`. |
//! | `payload` | One [`Number`]. |
//! | `fields(a, b = expr, c = %display, d = ?debug)` | Named, typed values: see [`Field`]. |
//! | `correlation = id` | An integer, such as a request's id, that the events nested in the range carry. |
//! | `parent = p` | Takes the path and the id of a [`Parent`] from another thread. |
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
//! | `GPU_RANGE_FILTER` | Globs on `label` or `domain@label`, with commas between. `-` excludes; `off` silences. [`set_filter`] replaces it. |
//! | `GPU_RANGE_TRACE` | With the feature `recorder`, writes a trace to this file and prints a summary. |
//! | `GPU_RANGE_WINDOW` | What the recorder keeps: `capture`, a time such as `5s..7s`, `signal` (SIGUSR2 starts and stops), `slow:50ms:LABEL` or `every:100:LABEL`. |
//! | `GPU_RANGE_PROCESS` | The process's name in the trace. |
//! | `GPU_RANGE_KERNELS` | With the feature `cupti`, `0` records no GPU work, and `late` loads CUPTI as a window first opens. |
//! | `GPU_RANGE_BATCH` | `all` makes every outermost range a `batch`. `0` keeps every range live. |
//! | `GPU_RANGE_ROCTX` | `sdk`, `legacy`, a library's path, or `off`. |
//! | `GPU_RANGE_LOG=1` | Prints the [`status`], and each site's `nsys` and `ncu` filter. |
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `std` (default) | What every output needs. Without it the crate is `no_std`, and annotations compile to nothing. |
//! | `nvtx`, `roctx` (default) | NVIDIA's and AMD's tools. |
//! | `itt` | Intel's tools. Needs a C compiler. |
//! | `recorder` | The built-in recorder. |
//! | `cupti` | The recorder, with each range's kernels, idle time, waits and memory on an NVIDIA GPU. |
//! | `metrics` | The recorder, whose table goes to the exporters of the `metrics` crate. |
//! | `futures` (default) | [`item_range!`] takes a `Stream`, and [`future_range!`] keeps `FusedFuture`. |
//! | `tracing` | `TracingLayer`, which makes ranges of spans. |
//! | `cudarc` | `stream = ..` takes cudarc's streams. |
//! | `nvtx-sys` | NVTX's core calls from NVIDIA's crate, for a tool that is linked statically. Needs libclang. |
//! | `off` | Compiles every annotation of the program away. Only a binary may turn it on. |
#![cfg_attr(docsrs, feature(doc_cfg))]
#![cfg_attr(not(feature = "std"), no_std)]
#![warn(missing_docs)]

pub mod device;
mod expansion;
#[cfg(not(feature = "std"))]
mod no_std;

pub use expansion::{
    error::NoOpenRange,
    field::{Field, Number},
    operations::{Operation, Operations},
};
pub use gpu_range_core::{Color, Integers, ParseColorError, Value};
#[cfg(not(feature = "std"))]
pub use no_std::{
    Guard, Parent, ParseFilterError, Range, is_recording, name_thread, pop_range, set_enabled,
    set_filter, with_correlation,
};

#[cfg(feature = "std")]
mod callsite;
#[cfg(feature = "std")]
mod capture;
#[cfg(feature = "std")]
mod control;
#[cfg(feature = "std")]
mod correlation;
#[cfg(feature = "std")]
mod forms;
#[cfg(feature = "std")]
mod if_recorded;
#[cfg(feature = "std")]
mod observers;
#[cfg(feature = "std")]
mod outputs;
#[cfg(feature = "std")]
mod status;

#[cfg(feature = "std")]
pub use capture::Capture;
#[cfg(feature = "std")]
pub use control::{is_recording, name_thread, set_enabled, set_filter, status};
#[cfg(feature = "std")]
pub use correlation::with_correlation;
#[cfg(feature = "tracing")]
pub use forms::tracing_layer::TracingLayer;
#[cfg(feature = "std")]
pub use forms::{
    attributes::Attributes, field_list::FieldList, guard::Guard, manual::pop_range, paint::Paint,
    range::Range, registered::Registered,
};
#[cfg(feature = "std")]
pub use gpu_range_core::{Parent, Site, filter::ParseFilterError};
#[cfg(feature = "std")]
pub use gpu_range_device::GpuId;
#[cfg(feature = "std")]
pub use observers::{Event, Kind, Observation, Observer, observe, testing};
#[cfg(feature = "std")]
pub use status::Status;

/// The built-in recorder. It streams Chrome trace JSON, which <https://ui.perfetto.dev> opens,
/// and sums the ranges up by label.
///
/// `GPU_RANGE_TRACE=file.json` starts it with no code. [`Recorder`](recorder::Recorder) does the
/// same from code.
#[cfg(feature = "recorder")]
pub mod recorder {
    pub use gpu_range_recorder::{
        Device, Finding, GpuUsage, GpuWork, Gpus, Kind, Recorder, Row, Rule, Selection, Summary,
    };
}

/// Puts a range round a function, or round each function of an `impl`, a trait, an inline `mod`
/// or an `extern` block. The signature, the drop order and the compiler's messages stay the same.
///
/// `#[gpu_range([label,] [options])]`, with these [options](crate#options).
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
/// # Functions that return a future
///
/// The future is timed, on every path, if the return type is `impl Future`, `Pin<Box<dyn Future>>`,
/// `BoxFuture` or `LocalBoxFuture`, or if the function returns an async block: bare, boxed, in `Ok`
/// or `Some`, or in a variable that is used only there. A function with no async block may launch
/// its work at once, so its call gets a range too. A boxed future is boxed again while recording.
///
/// Where wrapping could change what compiles, the call gets the range instead. Use
/// [`future_range!`] for these:
///
/// - An async block that leaves in another way, as in a struct or another call.
/// - `impl Future` with a bound other than an auto trait, or from a body with no async block that
///   calls itself or another crate's macro.
/// - A boxed future from elsewhere, whose output has a reference or a bare type name in it.
/// - A `return` inside another macro.
///
/// # C functions
///
/// In an `extern` block, each function keeps its name, signature, ABI and `errno`, and its address
/// becomes that of its wrapper. Pointers are recorded as addresses and never read. Structs, function
/// pointers and arguments after the 31st are not recorded. Variadics and statics pass through. An
/// `#[expect]` goes on the block or in it, not on its module.
///
/// # With modules and other macros
///
/// - Inside an annotated block, write the attribute as `gpu_range`, by any path, or as the block's
///   own is written. It may be in any `cfg_attr`.
/// - A block's attribute does not reach the items that a macro call in it writes, or the functions
///   that an attribute macro above it adds.
/// - On a `#[cfg(test)]` module it hides that from clippy, and Rust allows none on a module with a
///   `mod name;` in it. Annotate their items.
/// - With a macro that copies attributes, such as mockall's `#[automock]`, put it on the `impl`,
///   above that macro.
pub use gpu_range_macros::gpu_range;

/// What the macros expand to. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::__statements as statements;
    pub use crate::expansion::{
        arguments::{Unlinted, correlation, field, number, stream},
        operations::{operation, operations},
        probe::Probe,
        return_type::{ReturnType, call_once},
        returned_future::{ExitHook, during},
        timed::{Timed, into_future},
    };
    #[cfg(not(feature = "std"))]
    pub use crate::no_std::*;
    #[cfg(feature = "std")]
    pub use crate::{
        callsite::Callsite,
        capture::Window,
        forms::{
            adoption::{Adopted, adopt, is_open, parent},
            form::Form,
            future::{EachPoll, WholeLife, Windowed},
            guard::{Guard, returned},
            instant::{AddedFields, Counter, Mark},
            manual::Manual,
            on_device::OnDevice,
            range::Range,
        },
    };
    pub use core::{
        any::type_name,
        format_args, module_path,
        option::Option::{None, Some},
        option_env,
    };
    #[cfg(feature = "std")]
    pub use gpu_range_core::text::Text;
    pub use gpu_range_core::{Color, Flag, Spec, checked};
    pub use gpu_range_macros::{
        add_fields, counter, future_range, item_range, mark, push_range, scoped_range, start_range,
    };
}
