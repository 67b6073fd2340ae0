//! The environment that the process was started with, read in place.
//!
//! The first annotation may run inside an allocator or a signal handler, where std's lock and its
//! copy of a value could deadlock. The kernel's list and its strings are never freed, unlike the
//! lists that `setenv` makes, so they can be read while another thread sets a variable.

use std::{
    ffi::{CStr, c_char},
    ptr,
    sync::atomic::{AtomicPtr, Ordering::Relaxed},
};

type Entry = AtomicPtr<c_char>;

/// Null where the C library gives constructors no arguments.
static LIST: AtomicPtr<Entry> = AtomicPtr::new(ptr::null_mut());

#[cfg(all(target_os = "linux", target_env = "gnu", not(feature = "off")))]
#[used]
#[unsafe(link_section = ".init_array.00099")]
static FIND_LIST: extern "C" fn(std::ffi::c_int, *mut Entry) = {
    /// It follows the arguments and their null.
    extern "C" fn find_list(count: std::ffi::c_int, arguments: *mut Entry) {
        if !arguments.is_null() {
            LIST.store(arguments.wrapping_add(count as usize + 1), Relaxed);
        }
    }
    find_list
};

/// Each `NAME=value`, or `None` for one that the program has replaced.
fn entries() -> impl Iterator<Item = Option<&'static CStr>> {
    let list = LIST.load(Relaxed);
    // SAFETY: the list ends in a null, and so is not read past that. The kernel put its strings
    // above it, and what the program put in their place lies below, on the heap or the stack.
    (0..).take_while(move |_| !list.is_null()).map_while(move |index| unsafe {
        let entry = (*list.add(index)).load(Relaxed);
        (!entry.is_null()).then(|| (entry.addr() > list.addr()).then(|| CStr::from_ptr(entry)))
    })
}

/// The variable's value, unless that is empty.
pub(super) fn value(name: &str) -> Option<&'static [u8]> {
    let value =
        |entry: &'static CStr| entry.to_bytes().strip_prefix(name.as_bytes())?.strip_prefix(b"=");
    entries().flatten().find_map(value).filter(|value| !value.is_empty())
}

/// Whether it is still the process's environment.
pub(crate) fn is_unchanged() -> bool {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        unsafe extern "C" {
            safe static environ: AtomicPtr<Entry>;
        }
        environ.load(Relaxed) == LIST.load(Relaxed) && entries().all(|entry| entry.is_some())
    }
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    false
}
