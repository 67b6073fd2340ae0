//! What annotated functions that give a future use.

use super::hooked::{Hook, Hooked, Timer};
use core::{
    marker::PhantomData,
    pin::Pin,
    task::{Context, Poll},
};

pin_project_lite::pin_project! {
    /// A [`Hooked`] that is made when it is first polled, in the room that its arguments had.
    #[project = Stage]
    pub enum AtFirstPoll<M, F, H: Hook> {
        Unpolled { make: Option<M>, id: Option<u64> },
        Polled { #[pin] future: F, timer: Timer<H>, is_suspended: bool },
    }

    impl<M, F, H: Hook> PinnedDrop for AtFirstPoll<M, F, H> {
        fn drop(this: Pin<&mut Self>) {
            if let Stage::Polled { timer, is_suspended, .. } = this.project() {
                timer.before_drop::<F>(*is_suspended);
            }
        }
    }
}

impl<M: FnOnce() -> (H, F), F: Future, H: Hook> AtFirstPoll<M, F, H> {
    #[inline(always)]
    pub fn new(make: M) -> Self {
        Self::Unpolled { make: Some(make), id: H::id_to_inherit() }
    }
}

impl<M: FnOnce() -> (H, F), F: Future, H: Hook> Future for AtFirstPoll<M, F, H> {
    type Output = F::Output;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        if let Stage::Unpolled { make, id } = self.as_mut().project()
            && let Some(make) = make.take()
        {
            let (id, (hook, future)) = (*id, make());
            self.set(Self::Polled {
                future,
                timer: Timer::new(hook.inheriting(id)),
                is_suspended: false,
            });
        }
        match self.project() {
            Stage::Polled { future, timer, is_suspended } => {
                timer.poll(future, is_suspended, context)
            }
            // An option panicked in an earlier poll.
            Stage::Unpolled { .. } => Poll::Pending,
        }
    }
}

#[inline(always)]
pub fn call_once<R>(function: impl FnOnce() -> R) -> R {
    function()
}

/// Stands for an async function's return type.
pub struct ReturnType<T>(PhantomData<fn() -> T>);

impl<T> ReturnType<T> {
    pub const NEW: Self = Self(PhantomData);

    /// Named only under `if false`.
    pub fn value(&self) -> T {
        unreachable!()
    }
}

impl<T> Clone for ReturnType<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for ReturnType<T> {}

/// One call of a function that returns a future. It holds the hook until an exit takes it.
pub struct Call<H: Hook> {
    /// `None` only once this is consumed.
    hook: Option<H>,
    is_timed: bool,
}

impl<H: Hook> Call<H> {
    #[inline(always)]
    pub fn new(hook: H) -> Self {
        Self { hook: Some(hook), is_timed: false }
    }

    /// Opens a range for the call itself.
    #[inline(always)]
    pub fn time(&mut self) -> Option<H::During> {
        self.is_timed = true;
        self.hook.as_mut().map(H::before_poll)
    }

    /// The future comes first, since the code that makes it may leave by another exit.
    #[inline(always)]
    pub fn wrap<F: Future>(future: F, mut call: Self) -> Hooked<F, H> {
        let Some(hook) = call.hook.take() else { unreachable!() };
        Hooked::new(hook, future)
    }

    /// Wraps a future that is boxed already. That takes another box, so only while recording.
    #[inline(always)]
    pub fn rebox<F: Future>(future: F, mut call: Self, boxed: impl FnOnce(Hooked<F, H>) -> F) -> F {
        match call.hook.take().filter(H::is_wanted) {
            Some(hook) => boxed(Hooked::new(hook, future)),
            None => future,
        }
    }
}

impl<H: Hook> Drop for Call<H> {
    /// An exit that another macro hid leaves an empty range, so the call is still seen.
    #[inline(always)]
    fn drop(&mut self) {
        if !self.is_timed {
            self.time();
        }
    }
}

/// Ends a range once `value` has been made.
#[inline(always)]
pub fn during<G, T>(_guard: G, value: T) -> T {
    value
}
