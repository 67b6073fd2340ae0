//! The macros' public faces. Each passes `$crate` on, so it works under any name of this crate.

/// A push/pop range: to the end of the enclosing block, or round a block given last.
///
/// `scoped_range!([label,] [options]);` or `scoped_range!([label,] [options,] { block })`, with these [options](crate#options).
///
/// ```
/// use gpu_range::scoped_range;
///
/// fn parse(lines: &[&str]) -> Result<u32, std::num::ParseIntError> {
///     scoped_range!("parse", color = "teal");
///     let mut sum = 0;
///     for (index, line) in lines.iter().enumerate() {
///         sum += scoped_range!("line {index}", { line.parse::<u32>()? });
///     }
///     Ok(sum)
/// }
/// assert_eq!(parse(&["1", "2"]), Ok(3));
/// ```
///
/// The block keeps its value, and `?`, `return` and `break` work in it as usual.
#[macro_export]
macro_rules! scoped_range {
    ($($options:tt)*) => { $crate::__private::scoped_range!($crate; $($options)*) };
}

/// An instant. A formatted label is built only while recording.
///
/// `mark!([label,] [options])`, with these [options](crate#options).
///
/// ```
/// # let step = 7;
/// gpu_range::mark!("step {step} done", color = "green");
/// ```
#[macro_export]
macro_rules! mark {
    ($($options:tt)*) => { $crate::__private::mark!($crate; $($options)*) };
}

/// Starts a [`Range`](crate::Range), which may overlap others and end on any thread.
///
/// `start_range!([label,] [options])`, with these [options](crate#options).
///
/// ```
/// let upload = gpu_range::start_range!("upload", payload = 4096);
/// upload.end();
/// ```
#[macro_export]
macro_rules! start_range {
    ($($options:tt)*) => { $crate::__private::start_range!($crate; $($options)*) };
}

/// Wraps the future given last in a range for each poll, or with `start_end` in one for its life.
///
/// `future_range!([label,] [options,] future)`, with these [options](crate#options).
///
/// ```
/// # #[tokio::main] async fn main() {
/// let answer = gpu_range::future_range!("think", start_end, async { 42 }).await;
/// assert_eq!(answer, 42);
/// # }
/// ```
///
/// The wrapper keeps the future's auto traits, `Clone`, `Debug` and `FusedFuture`. One that is
/// cancelled after a poll gets one more range, round its clean-up. If nothing was recording as its
/// options were due, its polls show the label's template, and have no values and no correlation id.
#[macro_export]
macro_rules! future_range {
    ($($options:tt)*) => { $crate::__private::future_range!($crate; $($options)*) };
}

/// Wraps the iterator given last in a range for each `next`. With the feature `futures` it takes a
/// `Stream` too, and makes a range for each `poll_next`.
///
/// `item_range!([label,] [options,] iterator)`, with these [options](crate#options).
///
/// ```
/// # let decode = || "a b".split(' ');
/// for token in gpu_range::item_range!("token", color = "teal", decode()) {
///     println!("{token}"); // outside the range
/// }
/// ```
///
/// The call that finds the end has a range too. Options are evaluated once, here, and mean what
/// they do on a future: `start_end` gives one range from the first call to the end.
///
/// The wrapper keeps `Clone`, `Debug`, `len`, both ends and fusedness. `nth` and `nth_back` have one
/// range in all. With no output attached, `fold`, `collect` and the like are the source's own, and
/// record nothing even if one is attached meanwhile. A stream that is dropped early gets one more range.
#[macro_export]
macro_rules! item_range {
    ($($options:tt)*) => { $crate::__private::item_range!($crate; $($options)*) };
}

/// Opens a push/pop range that [`pop_range`](crate::pop_range) ends: for pairs of callbacks.
///
/// `push_range!([label,] [options])`, with these [options](crate#options).
///
/// ```
/// fn on_begin(layer: usize) {
///     gpu_range::push_range!("layer", payload = layer);
/// }
/// fn on_end() {
///     gpu_range::pop_range().expect("`on_begin` came first");
/// }
/// on_begin(0);
/// on_end();
/// ```
#[macro_export]
macro_rules! push_range {
    ($($options:tt)*) => { $crate::__private::push_range!($crate; $($options)*) };
}

/// A sample on a plotted track. The value is evaluated only while recording.
///
/// `counter!(label, value [, options])`, with these [options](crate#options).
///
/// ```
/// # let queue = [1, 2, 3];
/// gpu_range::counter!("queue depth", queue.len());
/// ```
#[macro_export]
macro_rules! counter {
    ($($options:tt)*) => { $crate::__private::counter!($crate; $($options)*) };
}

/// Adds fields to the calling thread's innermost recorded range: for values that are known only at
/// its end. They are written as in `fields(..)`, and evaluated only if there is such a range.
///
/// ```
/// use gpu_range::{add_fields, gpu_range, testing};
///
/// #[gpu_range(fields(prompt))]
/// fn generate(prompt: u32) {
///     let tokens = prompt + 5;
///     add_fields!(tokens, reason = %"length");
/// }
///
/// let events = testing::record(|| generate(12));
/// assert_eq!(events.to_string(), "generate [prompt=12 tokens=17 reason=length]\n");
/// ```
///
/// A later value replaces one of the same name. Of `start_end` ranges, only a future's takes them.
#[macro_export]
macro_rules! add_fields {
    ($($fields:tt)*) => { $crate::__private::add_fields!($crate; $($fields)*) };
}

/// Statements, less any inner attributes. A procedural macro cannot cut those off and keep fragments.
#[doc(hidden)]
#[macro_export]
macro_rules! __statements {
    (#!$_a:tt #!$_b:tt #!$_c:tt #!$_d:tt $($rest:tt)*) => { $crate::__statements! { $($rest)* } };
    (#!$_a:tt $($rest:tt)*) => { $crate::__statements! { $($rest)* } };
    ($($statements:tt)*) => { $($statements)* };
}
