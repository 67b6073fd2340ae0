//! Safe wrappers round `ittapi-sys`. A collector may leave any function out.

use crate::unitrace::{NAME_LIMIT, UNITRACE, Unitrace, prepare};
use gpu_range_core::{
    AsWord, Attachment, TEXT_LIMIT, Value, ValueType,
    sys::{Once, env, library::Library},
    text::{CText, Text},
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

pub(crate) const VARIABLE: &str =
    if cfg!(target_pointer_width = "32") { "INTEL_LIBITTNOTIFY32" } else { "INTEL_LIBITTNOTIFY64" };

macro_rules! call {
    ($pointer:ident($($argument:expr),*)) => {
        // SAFETY: `attach` has initialised ITT, after which its pointers do not change. The
        // arguments are handles that ITT gave, and strings and values that outlive the call.
        unsafe { $pointer.map(|function| function($($argument),*)) }
    };
}

pub(crate) fn attach() -> Option<Attachment> {
    const INITIALISED_WITH_COLLECTOR: c_int = 4;
    static STATE: Once<c_int> = Once::new();
    unsafe extern "C" {
        safe fn __itt_get_collection_state() -> c_int;
    }
    let path = env::text(VARIABLE).unwrap_or_default();
    match Library::open(&path) {
        Ok(library) => Unitrace::recognize(&path, &library),
        Err(why) => {
            return Some(Err(format!("the collector does not load: {why}")));
        }
    }
    // Until this has run, every pointer is a stub that would load the collector.
    let is_loaded =
        *STATE.get_or_make(|| __itt_get_collection_state())? == INITIALISED_WITH_COLLECTOR;
    // SAFETY: ITT is initialised, so nothing writes the pointers any more.
    let (begin, end) = unsafe { (__itt_task_begin_ptr__3_0, __itt_task_end_ptr__3_0) };
    let is_collector = is_loaded && begin.is_some() && end.is_some();
    Some(if is_collector { Ok(path) } else { Err(format!("{path} has no task calls")) })
}

macro_rules! handles {
    ($($name:ident($type:ty);)*) => {$(
        #[derive(Clone, Copy, Default, PartialEq)]
        pub(crate) struct $name(usize);

        impl $name {
            fn new(pointer: Option<*mut $type>) -> Self {
                Self(pointer.map_or(0, |pointer| pointer.expose_provenance()))
            }

            #[inline]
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

/// Zero is no id, or the current task.
#[inline]
fn id(number: u64) -> __itt_id {
    __itt_id { d1: number, d2: 0, d3: 0 }
}

fn metadata_type(kind: ValueType) -> __itt_metadata_type {
    match kind {
        ValueType::I32 => __itt_metadata_type___itt_metadata_s32,
        ValueType::U32 | ValueType::Bool => __itt_metadata_type___itt_metadata_u32,
        ValueType::I64 => __itt_metadata_type___itt_metadata_s64,
        ValueType::U64 | ValueType::Pointer | ValueType::Text => {
            __itt_metadata_type___itt_metadata_u64
        }
        ValueType::F32 => __itt_metadata_type___itt_metadata_float,
        ValueType::F64 => __itt_metadata_type___itt_metadata_double,
    }
}

pub(crate) fn domain(name: &str) -> Domain {
    let name = prepare(name, NAME_LIMIT);
    Domain::new(call!(__itt_domain_create_ptr__3_0(name.as_ptr())))
}

pub(crate) fn name(text: &str) -> Name {
    let text = prepare(text, NAME_LIMIT);
    Name::new(call!(__itt_string_handle_create_ptr__3_0(text.as_ptr())))
}

pub(crate) fn counter(domain: Domain, name: CText, kind: ValueType) -> Counter {
    Counter::new(call!(__itt_counter_create_v3_ptr__3_0(
        domain.raw(),
        name.as_ptr(),
        metadata_type(kind)
    )))
}

pub(crate) fn name_thread(name: &Text) {
    call!(__itt_thread_set_name_ptr__3_0(name.as_ptr()));
}

pub(crate) fn set_collecting(is_collecting: bool) {
    if is_collecting {
        call!(__itt_resume_ptr__3_0())
    } else {
        call!(__itt_pause_ptr__3_0())
    };
}

impl Counter {
    pub(crate) fn set(self, mut bits: u64) {
        if self.0 != 0 {
            call!(__itt_counter_set_value_v3_ptr__3_0(self.raw(), (&raw mut bits).cast()));
        }
    }
}

impl Domain {
    /// The collector may switch a domain on and off at any time.
    #[inline]
    pub(crate) fn if_enabled(self) -> Option<Self> {
        // SAFETY: a domain is never freed.
        (self.0 != 0 && unsafe { (&raw const (*self.raw()).flags).read_volatile() } != 0)
            .then_some(self)
    }

    #[inline]
    pub(crate) fn begin(self, name: Name) {
        call!(__itt_task_begin_ptr__3_0(self.raw(), id(0), id(0), name.raw()));
    }

    #[inline]
    pub(crate) fn end(self) {
        call!(__itt_task_end_ptr__3_0(self.raw()));
    }

    /// `None` if the collector knows no overlapped tasks.
    pub(crate) fn begin_overlapped(self, task: u64, name: Name) -> Option<()> {
        call!(__itt_task_begin_overlapped_ptr__3_0(self.raw(), id(task), id(0), name.raw()))
    }

    pub(crate) fn end_overlapped(self, task: u64) -> Option<()> {
        call!(__itt_task_end_overlapped_ptr__3_0(self.raw(), id(task)))
    }

    /// unitrace would print an id in the name.
    pub(crate) fn marker(self, name: Name) -> Option<()> {
        call!(__itt_marker_ptr__3_0(self.raw(), id(0), name.raw(), __itt_scope___itt_scope_track))
    }

    /// Gives the current task a value.
    #[inline]
    pub(crate) fn add_metadata(self, key: Name, value: &Value) {
        let (kind, mut bits) = value.word();
        // unitrace drops an `f64`, and prints an `f32` to six places, or as no JSON.
        let is_float = matches!(kind, ValueType::F32 | ValueType::F64);
        if kind == ValueType::Text || is_float && UNITRACE.get().is_some() {
            return self.add_text(key, value);
        }
        let (kind, number) = (metadata_type(kind), (&raw mut bits).cast());
        call!(__itt_metadata_add_ptr__3_0(self.raw(), id(0), key.raw(), kind, 1, number));
    }

    fn add_text(self, key: Name, value: &Value) {
        let mut owned = Text::of_value(value);
        if UNITRACE.get().is_some() {
            // It drops an empty string.
            let text = Some(owned.as_str()).filter(|text| !text.is_empty()).unwrap_or("\"\"");
            // With the mark of a cut, it must fit a `Text`, which could cut inside an escape.
            owned = prepare(text, TEXT_LIMIT - '…'.len_utf8());
        }
        let (text, length) = (owned.as_ptr(), owned.as_str().len());
        call!(__itt_metadata_str_add_ptr__3_0(self.raw(), id(0), key.raw(), text, length));
    }
}
