//! Keeps calls from a tool whose thread-locals may have been destroyed.
//!
//! Destructors run last-registered first, so a sentinel that is armed after a call runs before the
//! destructors that the call registered. A call of a new kind has no such sentinel, so the stack
//! is searched for the C library's own clean-up first.

use std::cell::Cell;

/// A tool that other code has paused makes its state at a later call than the first. So this many
/// calls each arm a sentinel, and then ever fewer do: each one is kept until the thread ends.
const EAGER_CALLS: u32 = 64;

struct State {
    /// A bit for each kind of call made so far. None once the thread is ending.
    kinds: Cell<u32>,
    /// How many calls are to pass before the next sentinel.
    countdown: Cell<u32>,
    /// Since the latest new kind.
    sentinels: Cell<u32>,
    is_ending: Cell<bool>,
}

struct Sentinel;

thread_local! {
    static STATE: State = const {
        State { kinds: Cell::new(0), countdown: Cell::new(0), sentinels: Cell::new(0), is_ending: Cell::new(false) }
    };
    static SENTINEL: Sentinel = const { Sentinel };
}

impl Drop for Sentinel {
    fn drop(&mut self) {
        STATE.with(|state| (state.kinds.set(0), state.is_ending.set(true)));
    }
}

#[inline(always)]
pub(super) fn guard<R>(kind: u32, searches: bool, call: impl FnOnce() -> R) -> Option<R> {
    if STATE.with(|state| state.kinds.get()) & kind == 0 && !admit(kind, searches) {
        return None;
    }
    let result = call();
    if STATE.with(|state| state.countdown.replace(state.countdown.get().wrapping_sub(1))) == 0 {
        arm();
    }
    Some(result)
}

#[cold]
fn admit(kind: u32, searches: bool) -> bool {
    if searches && c_library::is_cleaning_up() {
        drop(Sentinel);
    }
    STATE.with(|state| {
        if !state.is_ending.get() {
            state.kinds.set(state.kinds.get() | kind);
            state.countdown.set(0);
            state.sentinels.set(0);
        }
        !state.is_ending.get()
    })
}

#[cold]
fn arm() {
    extern "C" fn fire(_: usize) {
        drop(Sentinel);
    }
    STATE.with(|state| {
        let sentinels = state.sentinels.replace(state.sentinels.get() + 1);
        state.countdown.set((1 << sentinels.saturating_sub(EAGER_CALLS).min(31)) - 1);
    });
    if !c_library::at_thread_end(fire) {
        // A `thread_local!` can be armed only once.
        _ = SENTINEL.try_with(|_| ());
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu", not(target_arch = "arm")))]
mod c_library {
    use std::ffi::{CStr, c_int, c_void};

    type Destructor = extern "C" fn(usize);
    type Visit = extern "C" fn(*mut c_void, &mut Search) -> c_int;

    #[repr(C)]
    struct Search {
        functions: [usize; 3],
        is_found: bool,
    }

    // std links the unwinder.
    unsafe extern "C" {
        fn _Unwind_Backtrace(visit: Visit, search: *mut c_void) -> c_int;
        fn _Unwind_GetRegionStart(frame: *mut c_void) -> usize;
    }

    /// Zero where glibc is too old. Linking to these would tie the program to one version of it.
    fn address(name: &CStr) -> usize {
        // SAFETY: the name is a C string.
        unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) as usize }
    }

    pub(super) fn at_thread_end(destructor: Destructor) -> bool {
        type Register = extern "C" fn(Destructor, object: usize, library: Destructor) -> c_int;
        // SAFETY: this is the function's signature, and zero is `None`.
        let register: Option<Register> =
            unsafe { std::mem::transmute(address(c"__cxa_thread_atexit_impl")) };
        register.map(|register| register(destructor, 0, destructor)).is_some()
    }

    /// Whether the caller is an exit handler, or the destructor of a thread-local or of a key.
    pub(super) fn is_cleaning_up() -> bool {
        extern "C" fn visit(frame: *mut c_void, search: &mut Search) -> c_int {
            // SAFETY: the unwinder passes a valid frame.
            let function = unsafe { _Unwind_GetRegionStart(frame) };
            search.is_found |= function != 0 && search.functions.contains(&function);
            0
        }
        let functions =
            [address(c"exit"), address(c"__call_tls_dtors"), address(c"__nptl_deallocate_tsd")];
        let mut search = Search { functions, is_found: false };
        // SAFETY: `visit` has the expected signature, and `search` outlives the call.
        unsafe { _Unwind_Backtrace(visit, (&raw mut search).cast()) };
        search.is_found
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu", not(target_arch = "arm"))))]
mod c_library {
    pub(super) fn at_thread_end(_: extern "C" fn(usize)) -> bool {
        false
    }

    pub(super) fn is_cleaning_up() -> bool {
        false
    }
}
