//! What a function uses that is not `async` but returns a future.

use super::{hook::PollHook, timed::Timed};

/// Holds the hook of one call, until the exit that is taken wraps its future in it.
pub struct ExitHook<H: PollHook> {
    /// `None` only once this is consumed.
    hook: Option<H>,
    is_call_timed: bool,
}

impl<H: PollHook> ExitHook<H> {
    #[inline(always)]
    pub fn new(hook: H) -> Self {
        Self { hook: Some(hook), is_call_timed: false }
    }

    /// Opens a range for the call itself.
    #[inline(always)]
    pub fn time_call(&mut self) -> Option<H::Guard> {
        self.is_call_timed = true;
        self.hook.as_mut().map(H::before_poll)
    }

    /// The future comes first, since the code that makes it may leave by another exit.
    #[inline(always)]
    pub fn wrap<F: Future>(future: F, mut this: Self) -> Timed<F, H> {
        let Some(hook) = this.hook.take() else { unreachable!() };
        Timed::new(hook, future)
    }

    /// Wraps a future that is boxed already. That takes another box, so only while recording.
    #[inline(always)]
    pub fn rebox<F: Future>(future: F, mut this: Self, boxed: impl FnOnce(Timed<F, H>) -> F) -> F {
        match this.hook.take().filter(H::is_wanted) {
            Some(hook) => boxed(Timed::new(hook, future)),
            None => future,
        }
    }
}

impl<H: PollHook> Drop for ExitHook<H> {
    /// An exit with no future, or one that a macro hid, leaves an empty range: the call is seen.
    #[inline(always)]
    fn drop(&mut self) {
        if !self.is_call_timed {
            self.time_call();
        }
    }
}

/// Ends a range once `value` has been made.
#[inline(always)]
pub fn during<G, T>(_guard: G, value: T) -> T {
    value
}
