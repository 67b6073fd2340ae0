// A CUDA driver with one device. A variable named after a function, such as FAIL_cuInit=100,
// makes that function fail. Its GPU runs on a clock of its own, which only `launch` advances.
#include <stdatomic.h>
#include <stdint.h>

#include "log.h"

enum { NOT_INITIALIZED = 3, INVALID_CONTEXT = 201, PRIMARY = 0x1000, CREATED = 0x2000 };

static atomic_int is_initialized, retains, is_capturing, is_destroyed;
static atomic_long gpu_nanoseconds;
static __thread intptr_t contexts[8];
static __thread int depth, capture_mode;

static int failure(const char* variable) { return getenv(variable) ? atoi(getenv(variable)) : 0; }

#define CALL(name, parameters, ...)                              \
    int name parameters {                                        \
        if (!is_initialized) return NOT_INITIALIZED;             \
        if (failure("FAIL_" #name)) return failure("FAIL_" #name); \
        __VA_ARGS__;                                             \
        return 0;                                                \
    }
#define IN_CONTEXT if (depth == 0) return INVALID_CONTEXT

// For the tests.
void launch(long nanoseconds) { gpu_nanoseconds += nanoseconds; }
void set_capturing(int value) { is_capturing = value; }
int context_depth(void) { return depth; }
// Called inside each wait.
void (*during_wait)(void);

static void read_context(intptr_t context) {
    if (context == CREATED && is_destroyed) fail("a destroyed context was used");
}

int cuInit(unsigned flags) {
    is_initialized = !failure("FAIL_cuInit");
    return failure("FAIL_cuInit");
}

int cuGetErrorName(int code, const char** name) {
    *name = code == 100 ? "CUDA_ERROR_NO_DEVICE" : code == 719 ? "CUDA_ERROR_LAUNCH_FAILED" : NULL;
    return !*name;
}

CALL(cuDeviceGetCount, (int* count), *count = 1)
CALL(cuDeviceGetName, (char* name, int size, int device), snprintf(name, size, "Stand-in GPU"))
CALL(cuDeviceGetPCIBusId, (char* address, int size, int device), snprintf(address, size, "7777:3B:00.0"))
CALL(cuDeviceGetUuid_v2, (char* uuid, int device), memset(uuid, 0xab, 16))
CALL(cuDeviceGetLuid, (uint32_t* luid, unsigned* nodes, int device), luid[0] = 0xd1a7, luid[1] = 1)
CALL(cuDevicePrimaryCtxGetState, (int device, unsigned* flags, int* is_active), *is_active = retains > 0)
CALL(cuDevicePrimaryCtxRetain, (intptr_t* context, int device), *context = PRIMARY, retains++)
CALL(cuDevicePrimaryCtxRelease_v2, (int device), if (retains-- == 0) fail("a release with no retain"))
CALL(cuCtxGetCurrent, (intptr_t* context), *context = depth ? contexts[depth - 1] : 0)
CALL(cuCtxPushCurrent_v2, (intptr_t context), read_context(context); contexts[depth++] = context)
CALL(cuCtxPopCurrent_v2, (intptr_t* context), IN_CONTEXT; *context = contexts[--depth])
CALL(cuCtxGetDevice, (int* device), IN_CONTEXT; *device = 0)
CALL(cuCtxGetId, (intptr_t context, uint64_t* id), read_context(context); if (context == PRIMARY && !retains) return 709; *id = context)
CALL(cuCtxSynchronize, (void), IN_CONTEXT; if (is_capturing) fail("a wait breaks a graph"); if (during_wait) during_wait(); say("wait"))
CALL(cuProfilerStart, (void), IN_CONTEXT; say("profiler start"))
CALL(cuProfilerStop, (void), IN_CONTEXT; say("profiler stop"))
CALL(cuStreamCreate, (intptr_t* stream, unsigned flags), IN_CONTEXT; *stream = -1)
CALL(cuStreamGetCtx, (intptr_t stream, intptr_t* context), if (!stream) IN_CONTEXT; *context = stream ? PRIMARY : contexts[depth - 1])
CALL(cuStreamIsCapturing, (intptr_t stream, int* status), *status = is_capturing)
CALL(cuThreadExchangeStreamCaptureMode, (int* mode), capture_mode = *mode)
CALL(cuEventCreate, (long** event, unsigned flags), IN_CONTEXT; *event = malloc(sizeof **event); say("event"))
CALL(cuEventRecord, (long* event, intptr_t stream),
     if (is_capturing && stream != -1) fail("an event became part of a graph");
     *event = gpu_nanoseconds)
CALL(cuEventQuery, (long* event), if (capture_mode != 2) fail("a query could break another thread's graph"))
CALL(cuEventSynchronize, (long* event), if (capture_mode != 2) fail("the caller was made to wait"))
CALL(cuEventElapsedTime, (float* milliseconds, long* start, long* end), *milliseconds = (*end - *start) / 1e6)

// What cudarc calls to make and drop a context of its own.
CALL(cuDeviceGet, (int* device, int ordinal), *device = ordinal)
CALL(cuDeviceGetAttribute, (int* value, int attribute, int device), *value = 0)
CALL(cuCtxCreate_v3, (intptr_t* context), *context = contexts[depth++] = CREATED)
CALL(cuCtxSetCurrent, (intptr_t context), read_context(context); depth += !depth; contexts[depth - 1] = context)
CALL(cuCtxDestroy_v2, (intptr_t context), is_destroyed = 1; if (depth && contexts[depth - 1] == context) depth--; say("destroy"))
