//! Safe wrappers round `ittapi-sys`. A collector may leave any function out.

use crate::{
    Value,
    control::startup::Attachment,
    event::{
        text::{CText, Text},
        value::Kind,
    },
    sys::env,
};
use ittapi_sys::*;
#[cfg(windows)]
use ittapi_sys::{
    __itt_counter_createA_v3_ptr__3_0 as __itt_counter_create_v3_ptr__3_0,
    __itt_domain_createA_ptr__3_0 as __itt_domain_create_ptr__3_0,
    __itt_metadata_str_addA_ptr__3_0 as __itt_metadata_str_add_ptr__3_0,
    __itt_string_handle_createA_ptr__3_0 as __itt_string_handle_create_ptr__3_0,
    __itt_thread_set_nameA_ptr__3_0 as __itt_thread_set_name_ptr__3_0,
};
use std::{ffi::c_int, ptr};

const VARIABLE: &str =
    if cfg!(target_pointer_width = "32") { "INTEL_LIBITTNOTIFY32" } else { "INTEL_LIBITTNOTIFY64" };

macro_rules! call {
    ($pointer:ident($($argument:expr),*)) => {
        // SAFETY: `attach` has initialised ITT, after which its pointers do not change. The
        // arguments are handles that ITT gave, and strings and values that outlive the call.
        unsafe { $pointer.map(|function| function($($argument),*)) }
    };
}

pub(crate) fn attach() -> Attachment {
    const INITIALISED_WITH_COLLECTOR: c_int = 4;
    unsafe extern "C" {
        safe fn __itt_get_collection_state() -> c_int;
    }
    let path = env::text(VARIABLE).ok_or("no Intel profiler started this program")?;
    // Until this has run, every pointer is a stub that would load the collector.
    let is_loaded = __itt_get_collection_state() == INITIALISED_WITH_COLLECTOR;
    // SAFETY: ITT is initialised, so nothing writes the pointers any more.
    let (begin, end) = unsafe { (__itt_task_begin_ptr__3_0, __itt_task_end_ptr__3_0) };
    if is_loaded && begin.is_some() && end.is_some() {
        return Ok(path.into());
    }
    let why = crate::sys::library::Library::open(&path).err();
    Err(format!(
        "{VARIABLE} is no collector: {}",
        why.unwrap_or(format!("{path} has no task calls"))
    )
    .into())
}

macro_rules! handles {
    ($($name:ident($type:ty);)*) => {$(
        #[derive(Clone, Copy, Default, PartialEq)]
        pub(crate) struct $name(usize);

        impl $name {
            fn new(pointer: Option<*mut $type>) -> Self {
                Self(pointer.map_or(0, |pointer| pointer.expose_provenance()))
            }

            #[inline(always)]
            fn raw(self) -> *mut $type {
                ptr::with_exposed_provenance_mut(self.0)
            }
        }
    )*};
}

handles! {
    Domain(__itt_domain);
    Name(__itt_string_handle);
    Counter(___itt_counter);
}

/// Zero means the current task.
#[inline(always)]
fn id(number: u64) -> __itt_id {
    __itt_id { d1: number, d2: 0, d3: 0 }
}

fn metadata_type(kind: Kind) -> __itt_metadata_type {
    match kind {
        Kind::I32 => __itt_metadata_type___itt_metadata_s32,
        Kind::U32 | Kind::Bool => __itt_metadata_type___itt_metadata_u32,
        Kind::I64 => __itt_metadata_type___itt_metadata_s64,
        Kind::U64 | Kind::Pointer | Kind::Text => __itt_metadata_type___itt_metadata_u64,
        Kind::F32 => __itt_metadata_type___itt_metadata_float,
        Kind::F64 => __itt_metadata_type___itt_metadata_double,
    }
}

pub(super) fn domain(name: &Text) -> Domain {
    Domain::new(call!(__itt_domain_create_ptr__3_0(name.as_ptr())))
}

pub(super) fn name(text: &str) -> Name {
    Name::new(call!(__itt_string_handle_create_ptr__3_0(Text::new(text).as_ptr())))
}

pub(super) fn counter(domain: Domain, name: CText, kind: Kind) -> Counter {
    Counter::new(call!(__itt_counter_create_v3_ptr__3_0(
        domain.raw(),
        name.as_ptr(),
        metadata_type(kind)
    )))
}

pub(super) fn name_thread(name: &Text) {
    call!(__itt_thread_set_name_ptr__3_0(name.as_ptr()));
}

pub(super) fn set_collecting(is_collecting: bool) {
    if is_collecting {
        call!(__itt_resume_ptr__3_0())
    } else {
        call!(__itt_pause_ptr__3_0())
    };
}

impl Counter {
    pub(super) fn set(self, mut bits: u64) {
        if self.0 != 0 {
            call!(__itt_counter_set_value_v3_ptr__3_0(self.raw(), (&raw mut bits).cast()));
        }
    }
}

impl Domain {
    /// The collector may switch a domain on and off at any time.
    #[inline(always)]
    pub(super) fn is_enabled(self) -> bool {
        // SAFETY: a domain is never freed.
        self.0 != 0 && unsafe { (&raw const (*self.raw()).flags).read_volatile() } != 0
    }

    #[inline(always)]
    pub(super) fn begin(self, name: Name) {
        call!(__itt_task_begin_ptr__3_0(self.raw(), id(0), id(0), name.raw()));
    }

    #[inline(always)]
    pub(super) fn end(self) {
        call!(__itt_task_end_ptr__3_0(self.raw()));
    }

    /// Says whether the collector knows overlapped tasks.
    pub(super) fn begin_overlapped(self, task: u64, name: Name) -> bool {
        call!(__itt_task_begin_overlapped_ptr__3_0(self.raw(), id(task), id(0), name.raw()))
            .is_some()
    }

    pub(super) fn end_overlapped(self, task: u64) {
        call!(__itt_task_end_overlapped_ptr__3_0(self.raw(), id(task)));
    }

    /// Says whether the collector knows markers.
    pub(super) fn marker(self, marker: u64, name: Name) -> bool {
        call!(__itt_marker_ptr__3_0(
            self.raw(),
            id(marker),
            name.raw(),
            __itt_scope___itt_scope_track
        ))
        .is_some()
    }

    #[inline(always)]
    pub(super) fn add_metadata(self, owner: u64, key: Name, value: &Value) {
        let (kind, mut bits) = value.word();
        if kind == Kind::Text {
            return self.add_text(owner, key, value);
        }
        let (kind, number) = (metadata_type(kind), (&raw mut bits).cast());
        call!(__itt_metadata_add_ptr__3_0(self.raw(), id(owner), key.raw(), kind, 1, number));
    }

    #[inline(never)]
    fn add_text(self, owner: u64, key: Name, value: &Value) {
        let owned = value.text();
        let (text, length) = (owned.as_ptr(), owned.as_str().len());
        call!(__itt_metadata_str_add_ptr__3_0(self.raw(), id(owner), key.raw(), text, length));
    }
}
