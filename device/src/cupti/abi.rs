//! What CUPTI 12 and 13 have in common. Newer versions of a record only add to its end, so each
//! struct stops at the last field that is read. conformance/ checks all this against the headers.

use std::ffi::{c_char, c_void};

pub type Status = u32;
pub type Handle = *mut c_void;

pub const SUCCESS: Status = 0;
pub const ERROR_NOT_COMPATIBLE: Status = 14;
pub const ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED: Status = 39;

pub const CB_DOMAIN_DRIVER_API: u32 = 1;
pub const CB_DOMAIN_RESOURCE: u32 = 3;
pub const CB_DOMAIN_STATE: u32 = 6;
pub const API_ENTER: u32 = 0;
pub const CBID_STATE_FATAL_ERROR: u32 = 1;

pub const CBID_RESOURCE_CONTEXT_CREATED: u32 = 1;
pub const CBID_RESOURCE_CONTEXT_DESTROY_STARTING: u32 = 2;
pub const CBID_RESOURCE_STREAM_CREATED: u32 = 3;
pub const CBID_RESOURCE_STREAM_DESTROY_STARTING: u32 = 4;
pub const CBID_RESOURCE_CU_INIT_FINISHED: u32 = 5;
pub const CBID_RESOURCE_GRAPHNODE_CREATED: u32 = 13;
pub const CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING: u32 = 14;
pub const CBID_RESOURCE_GRAPHNODE_CLONED: u32 = 20;
/// Only in CUPTI 13.
pub const CBID_RESOURCE_GRAPH_NODE_UPDATED: u32 = 22;

pub const ACTIVITY_KIND_MEMCPY: u32 = 1;
pub const ACTIVITY_KIND_MEMSET: u32 = 2;
pub const ACTIVITY_KIND_KERNEL: u32 = 3;
pub const ACTIVITY_KIND_CONCURRENT_KERNEL: u32 = 10;
pub const ACTIVITY_KIND_MEMCPY2: u32 = 22;
pub const ACTIVITY_FLAG_FLUSH_FORCED: u32 = 1;
/// Older versions have one buffer for all threads, and refuse this.
pub const ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER: u32 = 9;
pub const ACTIVITY_FLAG_MEMCPY_ASYNC: u8 = 1;
pub const ACTIVITY_MEMORY_KIND_PAGEABLE: u8 = 1;
pub const ACTIVITY_MEMORY_KIND_PINNED: u8 = 2;

/// Each `CUPTI_ACTIVITY_MEMCPY_KIND_`, from 1.
pub const MEMCPY_KINDS: [&str; 10] =
    ["HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD", "DtoA", "DtoD", "HtoH", "PtoP"];

/// What `cuStreamEndCapture` returns when it has ended no capture.
pub const CUDA_ERROR_ILLEGAL_STATE: Status = 401;
pub const CUDA_ERROR_STREAM_CAPTURE_UNMATCHED: Status = 903;
pub const CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD: Status = 908;
pub const CU_MEM_LOCATION_TYPE_DEVICE: u32 = 1;

#[repr(C)]
pub struct CallbackData {
    pub callback_site: u32,
    _name: Handle,
    pub function_params: *const Handle,
    pub function_return_value: *const Status,
    _symbol: Handle,
    pub context: Handle,
    _correlation: [Handle; 2],
    pub correlation_id: u32,
}

#[repr(C)]
pub struct StateData {
    pub result: Status,
    pub message: *const c_char,
}

#[repr(C)]
pub struct ResourceData {
    pub context: Handle,
    pub resource_handle: Handle,
    pub resource_descriptor: *const GraphData,
}

#[repr(C)]
pub struct GraphData {
    _graphs: [Handle; 2],
    pub node: Handle,
    pub original_node: Handle,
}

#[repr(C)]
pub struct ActivityKernel {
    _configuration: [u32; 4],
    pub start: u64,
    pub end: u64,
    _completed: u64,
    pub device_id: u32,
    _context: u32,
    pub stream_id: u32,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    _memory: [u32; 4],
    pub correlation_id: u32,
    _grid_id: u64,
    pub name: *const c_char,
    _submission: [u64; 4],
    pub graph_node_id: u64,
}

#[repr(C)]
pub struct ActivityMemcpy {
    _kind: u32,
    pub copy_kind: u8,
    pub src_kind: u8,
    pub dst_kind: u8,
    pub flags: u8,
    pub bytes: u64,
    pub start: u64,
    pub end: u64,
    pub device_id: u32,
    _context: u32,
    pub stream_id: u32,
    pub correlation_id: u32,
    _reserved: [u64; 2],
    pub graph_node_id: u64,
}

#[repr(C)]
pub struct ActivityMemset {
    _kind_and_value: u64,
    pub bytes: u64,
    pub start: u64,
    pub end: u64,
    pub device_id: u32,
    _context: u32,
    pub stream_id: u32,
    pub correlation_id: u32,
    _reserved: [u64; 2],
    pub graph_node_id: u64,
}

#[repr(C)]
pub struct ActivityMemcpyPtoP {
    _kinds: u64,
    pub bytes: u64,
    pub start: u64,
    pub end: u64,
    pub device_id: u32,
    _context: u32,
    pub stream_id: u32,
    _peers: [u32; 4],
    pub correlation_id: u32,
    _reserved: u64,
    pub graph_node_id: u64,
}

/// `CUmemAllocationProp`.
#[repr(C)]
pub struct AllocationProperties {
    _kinds: [u32; 2],
    pub location_type: u32,
}

pub type Callback = unsafe extern "C" fn(Handle, u32, u32, *const c_void);
pub type BufferRequested = extern "C" fn(&mut *mut u8, &mut usize, &mut usize);
pub type BufferCompleted = unsafe extern "C" fn(Handle, u32, *mut u8, usize, usize);
/// `cuptiActivityGetEnabledKinds`, from CUPTI 13.2 on.
pub type EnabledKinds = unsafe extern "C" fn(Handle, *mut u32, *mut u32, &mut u32) -> Status;

/// Gives `$then` each function's field, symbol and parameters. All return a `Status`.
macro_rules! functions {
    ($then:ident) => {
        $then! {
            result_string c"cuptiGetResultString" (Status, &mut *const c_char);
            subscribe c"cuptiSubscribe" (&mut Handle, Callback, Handle);
            enable_callback c"cuptiEnableCallback" (u32, Handle, u32, u32);
            callback_state c"cuptiGetCallbackState" (&mut u32, Handle, u32, u32);
            timestamp c"cuptiGetTimestamp" (&mut u64);
            callback_name c"cuptiGetCallbackName" (u32, u32, &mut *const c_char);
            graph_node_id c"cuptiGetGraphNodeId" (Handle, &mut u64);
            stream_id c"cuptiGetStreamIdEx" (Handle, Handle, u8, &mut u32);
            set_attribute c"cuptiActivitySetAttribute" (u32, &mut usize, *mut c_void);
            register_clock c"cuptiActivityRegisterTimestampCallback" (extern "C" fn() -> u64);
            register_buffers c"cuptiActivityRegisterCallbacks" (BufferRequested, BufferCompleted);
            enable c"cuptiActivityEnable" (u32);
            disable c"cuptiActivityDisable" (u32);
            flush c"cuptiActivityFlushAll" (u32);
            next_record c"cuptiActivityGetNextRecord" (*mut u8, usize, &mut *const u32);
            dropped_records c"cuptiActivityGetNumDroppedRecords" (Handle, u32, &mut usize);
        }
    };
}
pub(crate) use functions;
