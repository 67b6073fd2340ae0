//! Ids of the program's own, such as a request's, which the events under them carry.

use gpu_range_core::{Flag, Hit, Value, correlation, gate};

/// Tags the events that `work` makes on this thread with an id of yours, such as a request's.
/// A future that it wraps in `future_range!` keeps the id, wherever it is polled.
///
/// ```
/// let events = gpu_range::testing::record(|| {
///     gpu_range::with_correlation(42, || gpu_range::mark!("request"));
/// });
/// assert_eq!(events[0].external_id, Some(42));
/// ```
#[inline]
pub fn with_correlation<R>(id: u64, work: impl FnOnce() -> R) -> R {
    struct Scope(u64, Option<u64>);
    impl Drop for Scope {
        fn drop(&mut self) {
            correlation::leave(Some(self.0), self.1);
        }
    }
    let _scope = Scope(id, correlation::enter(Some(id)));
    work()
}

/// The id that the hit's own `correlation` option gives.
#[inline]
pub(crate) fn of(hit: &Hit) -> Option<u64> {
    match hit.values().last() {
        Some(Some(Value::U64(id))) if hit.site().has(Flag::Correlates) => Some(*id),
        _ => None,
    }
}

/// The id that a future or an iterator made now is to keep.
#[inline(always)]
pub(crate) fn to_inherit() -> Option<u64> {
    if gate::is_open() { correlation::current() } else { None }
}
