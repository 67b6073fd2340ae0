//! An NVTX tool that needs only rustc. It takes typed values, counters and batches, and refuses
//! a handle that another process was given. `conformance/` checks the interface itself.
//!
//! Its clock stands still, but for calls to `advance`. `CALL_BACK` may hold the address of a
//! function that it calls when a string is first registered.

#[allow(dead_code, unused_macros, unused_imports)]
#[path = "../../../outputs/nvtx/src/abi.rs"]
mod abi;
mod log;

use abi::*;
use log::{say, text};
use std::{
    env,
    ffi::{c_char, c_int, c_void},
    mem, process, ptr, slice,
    sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed},
};

/// Its release, as the real library holds it.
#[unsafe(no_mangle)]
static RELEASE: [u8; 12] = *if cfg!(no_release) { b"\0..........\0" } else { b"\02026.1.0.0\0" };
static NOW: AtomicI64 = AtomicI64::new(1);

/// What a handle or an id points to.
struct Known {
    process: u32,
    name: String,
    /// A schema's names, types and offsets, and its size.
    entries: Vec<(String, u64, usize)>,
    size: usize,
}

fn remember(name: String, entries: Vec<(String, u64, usize)>, size: usize) -> usize {
    Box::into_raw(Box::new(Known { process: process::id(), name, entries, size })) as usize
}

fn known(handle: usize) -> &'static Known {
    // SAFETY: every handle is one that `remember` gave.
    let known = unsafe { &*(handle as *const Known) };
    assert_eq!(known.process, process::id(), "{} is another process's", known.name);
    known
}

fn domain_name(domain: Handle) -> &'static str {
    if domain == 0 { "-" } else { &known(domain).name }
}

/// The label, if the event holds one, and its other values.
fn decode(schema: u64, event: *const u8) -> String {
    let entry = |(name, r#type, offset): &(String, u64, usize)| {
        // SAFETY: the event has the schema's layout, in which each of these takes a word or more.
        let (place, word) =
            unsafe { (event.add(*offset), || event.add(*offset).cast::<u64>().read()) };
        match *r#type {
            PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE => {
                format!(" {}", known(word() as usize).name)
            }
            _ if name.starts_with('_') => String::new(),
            PAYLOAD_ENTRY_TYPE_CSTRING_UTF8 => format!(" {name}={}", text(place.cast())),
            PAYLOAD_ENTRY_TYPE_DOUBLE => format!(" {name}={}", f64::from_bits(word())),
            _ => format!(" {name}={}", word() as i64),
        }
    };
    known(schema as usize).entries.iter().map(entry).collect()
}

fn decode_all(data: *const PayloadData, count: usize) -> String {
    // SAFETY: the caller was given this many.
    let payloads = unsafe { slice::from_raw_parts(data, count) };
    payloads.iter().map(|data| decode(data.schema_id, data.payload.cast())).collect()
}

fn hear(call: &str, domain: Handle, event: &EventAttributes) {
    let label = match event.message_type {
        MESSAGE_TYPE_REGISTERED => known(event.message).name.clone(),
        _ => text(event.message as *const c_char),
    };
    let values = match event.payload_type {
        0 => String::new(),
        PAYLOAD_TYPE_EXT => {
            decode_all(event.payload as *const PayloadData, event.reserved0 as usize)
        }
        _ => format!(" payload={}", event.payload as i64),
    };
    say(format!("{call} {} {label}{values}", domain_name(domain)));
}

extern "system" fn mark(domain: Handle, event: &EventAttributes) {
    hear("mark", domain, event);
}

extern "system" fn start(domain: Handle, event: &EventAttributes) -> u64 {
    hear("start", domain, event);
    7
}

extern "system" fn end(domain: Handle, id: u64) {
    say(format!("end {} {id}", domain_name(domain)));
}

extern "system" fn push(domain: Handle, event: &EventAttributes) -> c_int {
    hear("push", domain, event);
    -1
}

extern "system" fn pop(domain: Handle) -> c_int {
    say(format!("pop {}", domain_name(domain)));
    -1
}

extern "system" fn pop_with(domain: Handle, data: *const PayloadData, count: usize) -> c_int {
    say(format!("pop {}{}", domain_name(domain), decode_all(data, count)));
    -1
}

extern "system" fn register_string(_: Handle, name: *const c_char) -> Handle {
    static HAS_CALLED: AtomicBool = AtomicBool::new(false);
    if let (Ok(address), false) = (env::var("CALL_BACK"), HAS_CALLED.swap(true, Relaxed)) {
        // SAFETY: the test put a function's address there.
        unsafe { mem::transmute::<usize, extern "C" fn()>(address.parse().unwrap())() };
    }
    create_domain(name)
}

extern "system" fn create_domain(name: *const c_char) -> Handle {
    remember(text(name), Vec::new(), 0)
}

extern "system" fn register_schema(_: Handle, schema: &PayloadSchemaAttr) -> u64 {
    // SAFETY: the schema says how many there are.
    let entries = unsafe { slice::from_raw_parts(schema.entries, schema.num_entries) };
    let entries =
        entries.iter().map(|entry| (text(entry.name), entry.r#type, entry.offset as usize));
    let kind = if schema.flags == PAYLOAD_SCHEMA_FLAG_MARK { "mark" } else { "range" };
    remember(kind.to_owned(), entries.collect(), schema.payload_static_size) as u64
}

extern "system" fn submit(domain: Handle, batch: &EventBatch) {
    let Known { name, size, .. } = known(batch.event_schema_id as usize);
    for offset in (0..batch.size).step_by(*size) {
        let event = decode(batch.event_schema_id, batch.events.cast::<u8>().wrapping_add(offset));
        say(format!("batched {name} {}{event}", domain_name(domain)));
    }
}

extern "system" fn register_counter(_: Handle, counter: &CounterAttr) -> u64 {
    create_domain(counter.name) as u64
}

extern "system" fn sample(_: Handle, id: u64, value: i64) {
    say(format!("counter {} {value}", known(id as usize).name));
}

extern "system" fn timestamp() -> i64 {
    NOW.load(Relaxed)
}

#[unsafe(no_mangle)]
extern "C" fn advance(nanoseconds: i64) {
    NOW.fetch_add(nanoseconds, Relaxed);
}

macro_rules! slots {
    ($($slot:literal $function:ident)*) => { [$(($slot, $function as *const c_void)),*] };
}

#[unsafe(no_mangle)]
extern "system" fn InitializeInjectionNvtx2(export_table: GetExportTable) -> c_int {
    let slots = slots!(1 mark 2 start 3 end 4 push 5 pop 10 register_string 12 create_domain);
    // SAFETY: the handshake gives these tables, and each slot's address.
    unsafe {
        let (callbacks, mut table) =
            (&*export_table(ETID_CALLBACKS).cast::<ExportTableCallbacks>(), ptr::null());
        (callbacks.get_module_function_table)(CB_MODULE_CORE2 as u32, &mut table, &mut 0);
        slots.iter().for_each(|(slot, function)| {
            **table.cast::<*mut *const c_void>().add(*slot) = *function
        });
    }
    1
}

#[unsafe(no_mangle)]
extern "system" fn InitializeInjectionNvtxExtension(module: &ExtModuleInfo) -> c_int {
    let slots: &[_] = match module.module_id {
        EXT_PAYLOAD_MODULEID => &slots!(0 register_schema 4 pop_with 8 timestamp 17 submit),
        _ => &slots!(0 register_counter 1 sample),
    };
    // SAFETY: the module's one segment has these slots.
    slots.iter().for_each(|(slot, function)| unsafe {
        *(*module.segments).function_slots.cast::<*const c_void>().add(*slot) = *function;
    });
    1
}
