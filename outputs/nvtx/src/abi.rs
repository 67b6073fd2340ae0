//! NVTX's binary interface. `conformance/` holds all of this file against NVIDIA's definitions,
//! so it uses nothing else of the crate, and each constant has its C name less `NVTX_`.

use std::ffi::{c_char, c_int, c_uint, c_void};

pub const VERSION: u16 = 3;

pub const ETID_CALLBACKS: u32 = 1;
pub const ETID_VERSIONINFO: u32 = 3;

pub const CB_MODULE_CORE: usize = 1;
pub const CB_MODULE_CUDA: usize = 2;
pub const CB_MODULE_OPENCL: usize = 3;
pub const CB_MODULE_CUDART: usize = 4;
pub const CB_MODULE_CORE2: usize = 5;
pub const CB_MODULE_SYNC: usize = 6;
pub const CB_MODULE_SIZE: usize = 7;

pub const CBID_CORE_SIZE: usize = 16;
pub const CBID_CUDA_SIZE: usize = 9;
pub const CBID_OPENCL_SIZE: usize = 15;
pub const CBID_CUDART_SIZE: usize = 7;
pub const CBID_CORE2_SIZE: usize = 16;
pub const CBID_SYNC_SIZE: usize = 7;

pub const COLOR_ARGB: i32 = 1;
pub const MESSAGE_TYPE_ASCII: i32 = 1;
pub const MESSAGE_TYPE_REGISTERED: i32 = 3;
pub const PAYLOAD_TYPE_UNSIGNED_INT64: i32 = 1;
pub const PAYLOAD_TYPE_INT64: i32 = 2;
pub const PAYLOAD_TYPE_DOUBLE: i32 = 3;
pub const PAYLOAD_TYPE_UNSIGNED_INT32: i32 = 4;
pub const PAYLOAD_TYPE_INT32: i32 = 5;
pub const PAYLOAD_TYPE_FLOAT: i32 = 6;
pub const PAYLOAD_TYPE_EXT: i32 = 0xdfbd_0009_u32 as i32;

pub const EXT_PAYLOAD_MODULEID: u16 = 2;
pub const EXT_PAYLOAD_COMPATID: u16 = 0x0104;
pub const EXT_PAYLOAD_SLOT_COUNT: usize = 63;
pub const EXT_COUNTERS_MODULEID: u16 = 4;
pub const EXT_COUNTERS_COMPATID: u16 = 0x0102;
pub const EXT_COUNTERS_SLOT_COUNT: usize = 63;

pub const PAYLOAD_ENTRY_FLAG_ARRAY_ZERO_TERMINATED: u64 = 2 << 4;
pub const PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE: u64 = 1 << 10;
pub const PAYLOAD_ENTRY_FLAG_TIMESTAMP: u64 = 2 << 10;
pub const PAYLOAD_ENTRY_FLAG_RANGE_BEGIN: u64 = 1 << 12;
pub const PAYLOAD_ENTRY_FLAG_RANGE_END: u64 = 2 << 12;
pub const PAYLOAD_ENTRY_FLAG_MARK: u64 = 3 << 12;

pub const PAYLOAD_ENTRY_TYPE_UINT8: u64 = 12;
pub const PAYLOAD_ENTRY_TYPE_INT32: u64 = 15;
pub const PAYLOAD_ENTRY_TYPE_UINT32: u64 = 16;
pub const PAYLOAD_ENTRY_TYPE_INT64: u64 = 17;
pub const PAYLOAD_ENTRY_TYPE_UINT64: u64 = 18;
pub const PAYLOAD_ENTRY_TYPE_FLOAT: u64 = 19;
pub const PAYLOAD_ENTRY_TYPE_DOUBLE: u64 = 20;
pub const PAYLOAD_ENTRY_TYPE_ADDRESS: u64 = 23;
pub const PAYLOAD_ENTRY_TYPE_INFO_ARRAY_SIZE: usize = 28;
pub const PAYLOAD_ENTRY_TYPE_CATEGORY: u64 = 68;
pub const PAYLOAD_ENTRY_TYPE_COLOR_ARGB: u64 = 69;
pub const PAYLOAD_ENTRY_TYPE_CSTRING_UTF8: u64 = 76;
pub const PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE: u64 = 80;

pub const PAYLOAD_SCHEMA_TYPE_STATIC: u64 = 1;
pub const PAYLOAD_SCHEMA_TYPE_DYNAMIC: u64 = 2;
pub const PAYLOAD_SCHEMA_FLAG_RANGE_PUSHPOP: u64 = 2 << 3;
pub const PAYLOAD_SCHEMA_FLAG_MARK: u64 = 4 << 3;
pub const PAYLOAD_SCHEMA_ATTR_FIELD_TYPE: u64 = 1 << 2;
pub const PAYLOAD_SCHEMA_ATTR_FIELD_FLAGS: u64 = 1 << 3;
pub const PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES: u64 = 1 << 4;
pub const PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES: u64 = 1 << 5;
pub const PAYLOAD_SCHEMA_ATTR_FIELD_STATIC_SIZE: u64 = 1 << 6;
pub const PAYLOAD_ENUM_ATTR_FIELD_ENTRIES: u64 = 1 << 2;
pub const PAYLOAD_ENUM_ATTR_FIELD_NUM_ENTRIES: u64 = 1 << 3;
pub const PAYLOAD_ENUM_ATTR_FIELD_SIZE: u64 = 1 << 4;

pub const SCOPE_CURRENT_SW_THREAD: u64 = 22;
pub const TIMESTAMP_TYPE_TOOL_PROVIDED: u64 = 1;
pub const TIMESTAMP_TYPE_CPU_TSC: u64 = 10;
pub const BATCH_FLAG_UNSORTED: u64 = 3 << 1;
pub const SEMANTIC_ID_TIME_V1: u16 = 2;
pub const TIME_SEMANTIC_VERSION: u16 = 1;

/// A domain or a registered string: a pointer that only the tool may read. Zero is none.
pub type Handle = usize;

pub type GetExportTable = extern "system" fn(id: u32) -> *const c_void;
pub type InitializeCore = unsafe extern "system" fn(GetExportTable) -> c_int;
pub type InitializeExtension = unsafe extern "system" fn(*mut ExtModuleInfo) -> c_int;

#[repr(C)]
pub struct ExportTableCallbacks {
    pub struct_size: usize,
    pub get_module_function_table:
        unsafe extern "system" fn(c_uint, *mut *const c_void, *mut c_uint) -> c_int,
}

#[repr(C)]
pub struct ExportTableVersionInfo {
    pub struct_size: usize,
    pub version: u32,
    pub reserved0: u32,
    pub set_injection_nvtx_version: extern "system" fn(u32),
}

#[repr(C)]
pub struct EventAttributes {
    pub version: u16,
    pub size: u16,
    pub category: u32,
    pub color_type: i32,
    pub color: u32,
    pub payload_type: i32,
    pub reserved0: i32,
    pub payload: u64,
    pub message_type: i32,
    pub message: usize,
}

#[repr(C)]
pub struct ExtModuleSegment {
    pub segment_id: usize,
    pub slot_count: usize,
    pub function_slots: *mut c_void,
}

#[repr(C)]
pub struct ExtModuleInfo {
    pub nvtx_ver: u16,
    pub struct_size: u16,
    pub module_id: u16,
    pub compat_id: u16,
    pub segments_count: usize,
    pub segments: *mut ExtModuleSegment,
    pub get_export_function: usize,
    pub ext_info: *const c_void,
}

#[repr(C)]
pub struct PayloadEntryTypeInfo {
    pub size: u16,
    pub align: u16,
}

#[repr(C)]
pub struct PayloadData {
    pub schema_id: u64,
    pub size: usize,
    pub payload: *const c_void,
}

#[repr(C)]
pub struct SemanticsHeader {
    pub struct_size: u32,
    pub semantic_id: u16,
    pub version: u16,
    pub next: usize,
}

#[repr(C)]
pub struct SemanticsTime {
    pub header: SemanticsHeader,
    pub time_domain_id: u64,
}

#[repr(C)]
pub struct PayloadSchemaEntry {
    pub flags: u64,
    pub r#type: u64,
    pub name: *const c_char,
    pub description: usize,
    pub array_or_union_detail: u64,
    pub offset: u64,
    pub semantics: *const SemanticsTime,
    pub reserved: usize,
}

#[repr(C)]
pub struct PayloadSchemaAttr {
    pub field_mask: u64,
    pub name: usize,
    pub r#type: u64,
    pub flags: u64,
    pub entries: *const PayloadSchemaEntry,
    pub num_entries: usize,
    pub payload_static_size: usize,
    pub pack_align: usize,
    pub schema_id: u64,
    pub extension: usize,
}

#[repr(C)]
pub struct PayloadEnum {
    pub name: *const c_char,
    pub value: u64,
    pub is_flag: i8,
}

#[repr(C)]
pub struct PayloadEnumAttr {
    pub field_mask: u64,
    pub name: usize,
    pub entries: *const PayloadEnum,
    pub num_entries: usize,
    pub size_of_enum: usize,
    pub schema_id: u64,
    pub extension: usize,
}

#[repr(C)]
pub struct EventBatch {
    pub event_schema_id: u64,
    pub size: usize,
    pub events: *const c_void,
    pub scope: u64,
    pub flags: u64,
    pub flex_data: usize,
    pub flex_data_size: usize,
    pub flex_data_offset: usize,
}

#[repr(C)]
pub struct CounterAttr {
    pub struct_size: usize,
    pub schema_id: u64,
    pub name: *const c_char,
    pub description: usize,
    pub scope_id: u64,
    pub semantics: usize,
    pub counter_id: u64,
}

const fn info<T>() -> PayloadEntryTypeInfo {
    PayloadEntryTypeInfo { size: size_of::<T>() as u16, align: align_of::<T>() as u16 }
}

/// The layout of each C type, by entry type. The first entry describes the table.
#[rustfmt::skip]
pub static TYPE_INFO: [PayloadEntryTypeInfo; PAYLOAD_ENTRY_TYPE_INFO_ARRAY_SIZE] = {
    use std::ffi::c_long;
    [
        PayloadEntryTypeInfo { size: PAYLOAD_ENTRY_TYPE_INFO_ARRAY_SIZE as u16, align: 4 },
        info::<i8>(), info::<u8>(), info::<i16>(), info::<u16>(), info::<c_int>(), info::<c_uint>(),
        info::<c_long>(), info::<c_long>(), info::<i64>(), info::<u64>(),
        info::<i8>(), info::<u8>(), info::<i16>(), info::<u16>(),
        info::<i32>(), info::<u32>(), info::<i64>(), info::<u64>(),
        info::<f32>(), info::<f64>(), if cfg!(windows) { info::<f64>() } else { info::<u128>() },
        info::<usize>(), info::<usize>(), if cfg!(windows) { info::<u16>() } else { info::<u32>() },
        info::<u8>(), info::<u16>(), info::<u32>(),
    ]
};

/// Calls `$each!` with every function in use: its module, slot, name here and in C, and signature.
macro_rules! functions {
    ($each:ident) => {
        $each! {
            CORE 14 name_os_thread NameOsThreadA(thread: u32, name: *const c_char);
            CUDA 1 name_device NameCuDeviceA(device: c_int, name: *const c_char);
            CUDA 5 name_stream NameCuStreamA(stream: usize, name: *const c_char);
            CORE2 1 mark DomainMarkEx(domain: Handle, event: *const EventAttributes);
            CORE2 2 start DomainRangeStartEx(domain: Handle, event: *const EventAttributes) -> u64;
            CORE2 3 end DomainRangeEnd(domain: Handle, id: u64);
            CORE2 4 push DomainRangePushEx(domain: Handle, event: *const EventAttributes) -> c_int;
            CORE2 5 pop DomainRangePop(domain: Handle) -> c_int;
            CORE2 8 name_category DomainNameCategoryA(domain: Handle, id: u32, name: *const c_char);
            CORE2 10 register_string DomainRegisterStringA(domain: Handle, text: *const c_char) -> Handle;
            CORE2 12 create_domain DomainCreateA(name: *const c_char) -> Handle;
            PAYLOAD 0 register_schema PayloadSchemaRegister(domain: Handle, schema: *const PayloadSchemaAttr) -> u64;
            PAYLOAD 1 register_enum PayloadEnumRegister(domain: Handle, names: *const PayloadEnumAttr) -> u64;
            PAYLOAD 4 pop_with RangePopPayload(domain: Handle, data: *const PayloadData, count: usize) -> c_int;
            PAYLOAD 8 timestamp TimestampGet() -> i64;
            PAYLOAD 17 submit_batch EventBatchSubmit(domain: Handle, batch: *const EventBatch);
            COUNTERS 0 register_counter CounterRegister(domain: Handle, counter: *const CounterAttr) -> u64;
            COUNTERS 1 sample_integer CounterSampleInt64(domain: Handle, id: u64, value: i64);
            COUNTERS 2 sample_float CounterSampleFloat64(domain: Handle, id: u64, value: f64);
        }
    };
}
pub(crate) use functions;
