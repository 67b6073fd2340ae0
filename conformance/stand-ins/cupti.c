// CUPTI and the driver under it, built against NVIDIA's headers of version 12 or 13. It does what
// the real pair was seen to do on an H100, and aborts where that would hang, crash or lose work.
// The tests drive it through the `gpu_` functions. FAIL_cuptiSubscribe=39 makes that call fail.
#include <cupti.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>

#include "log.h"

#if CUDA_VERSION >= 13000
typedef CUpti_ActivityKernel11 Kernel;
typedef CUpti_ActivityMemcpy6 Copy;
#else
typedef CUpti_ActivityKernel9 Kernel;
typedef CUpti_ActivityMemcpy5 Copy;
#endif
typedef CUpti_ActivityMemset4 Set;
typedef CUpti_ActivityMemcpyPtoP4 PeerCopy;

// `amount` is a copy's or a set's bytes. Work with a negative time fails, and never finishes.
typedef struct { uint64_t id; CUpti_ActivityKind kind; const char* name; long nanoseconds, amount; int is_download; } Node;
typedef struct { int count; Node nodes[64]; } Graph;
typedef struct { uint32_t device, id; uint64_t free_at; Graph* capture; int is_recapture, recaptured; } Stream;
typedef struct Buffer { struct Buffer* next; pthread_t thread; uint8_t* data; size_t size, used, records, limit; uint64_t done_at; int is_full; } Buffer;

static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static CUpti_CallbackFunc callback;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static CUpti_TimestampCallbackFunc own_clock;
static Buffer* buffers;
static _Atomic char is_enabled[8][1024], is_traced[64], is_initialized, is_torn_down, is_per_thread;
static _Atomic char is_finalized, has_no_kernel_records, is_clock_early, is_born_traced, is_instrumented;
static _Atomic uint32_t launches, streams, subscriber, to_drop, dropped, to_leave_untimed;
static _Atomic uint64_t nodes, queue_time = 1ull << 63, lock_held_at, turns;
static __thread int in_callback;
static __thread long lazy_load;
static const CUcontext the_context = (CUcontext)0x1000;

static uint64_t wall_clock(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec;
}

// The GPU keeps its own time, and records get the client's as they are given back.
static uint64_t client_now(void) { return own_clock ? own_clock() : wall_clock(); }

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static int64_t client_lead;
static void synchronize_clocks(void) {
    uint64_t least_gap = -1;
    for (int attempt = 0; attempt < 16; attempt++) {
        uint64_t before = now(), time = client_now(), gap = now() - before;
        if (gap < least_gap) least_gap = gap, client_lead = time - before;
    }
}

static void enter_cupti(void) {
    if (is_torn_down) fail("CUPTI was called after its exit handler");
    if (subscriber && subscriber != getpid()) fail("CUPTI was called in a forked child, where it hangs");
}

static void enter_cuda(void) {
    if (in_callback) fail("CUDA was called in a callback");
}

static void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
    if (!is_enabled[domain][id]) return;
    in_callback++;
    callback(NULL, domain, id, data);
    in_callback--;
}

static uint32_t call_with(CUpti_CallbackId id, uint32_t launch, CUresult result, const void* parameters) {
    CUpti_CallbackData data = {.callbackSite = launch ? CUPTI_API_EXIT : CUPTI_API_ENTER, .functionParams = parameters, .context = the_context};
    data.correlationId = launch ? launch : ++launches;
    data.functionReturnValue = &result;
    call_back(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
    return data.correlationId;
}

static uint32_t call(CUpti_CallbackId id, uint32_t launch, CUresult result) { return call_with(id, launch, result, NULL); }

static void resource(CUpti_CallbackId id, void* stream, Node* node, Node* original) {
    CUpti_GraphData graph = {.node = (CUgraphNode)node, .originalNode = (CUgraphNode)original};
    CUpti_ResourceData data = {.context = the_context, .resourceHandle.stream = stream, .resourceDescriptor = node ? &graph : NULL};
    call_back(CUPTI_CB_DOMAIN_RESOURCE, id, &data);
}

#define EACH_KIND(X) X(CONCURRENT_KERNEL, Kernel) X(MEMCPY, Copy) X(MEMSET, Set) X(MEMCPY2, PeerCopy)

static size_t size_of(CUpti_ActivityKind kind) {
#define SIZE(name, Record) if (kind == CUPTI_ACTIVITY_KIND_##name) return sizeof(Record);
    EACH_KIND(SIZE)
    return 0;
}

// Gives back the buffers whose work is all done, to the client that registered last. A forced flush
// gives the rest too, without their times.
static void give_back(int must_be_full, int is_forced) {
    pthread_mutex_lock(&mutex);
    uint64_t time = now();
    for (Buffer **place = &buffers, *buffer; (buffer = *place);) {
        if ((must_be_full && !buffer->is_full) || (buffer->done_at > time && !is_forced)) {
            place = &buffer->next;
            continue;
        }
        for (uint8_t* at = buffer->data; at < buffer->data + buffer->used; at += size_of(*(CUpti_ActivityKind*)at)) {
#define CONVERT(name, Record)                              \
    if (((Record*)at)->kind == CUPTI_ACTIVITY_KIND_##name) { \
        Record* r = (Record*)at;                           \
        if (!r->end || r->end > time) r->start = r->end = 0; \
        else r->start += client_lead, r->end += client_lead; \
    }
            EACH_KIND(CONVERT)
        }
        *place = buffer->next;
        in_callback++;
        complete(NULL, 0, buffer->data, buffer->size, buffer->used);
        in_callback--;
        free(buffer);
    }
    pthread_mutex_unlock(&mutex);
}

// The newest buffer comes back first.
static void* room(size_t size, uint64_t end) {
    Buffer* buffer = buffers;
    while (buffer && (buffer->is_full || (is_per_thread && buffer->thread != pthread_self()))) buffer = buffer->next;
    if (buffer && (buffer->used + size > buffer->size || (buffer->limit && buffer->records == buffer->limit))) {
        buffer->is_full = 1, buffer = NULL;
        give_back(1, 0);
    }
    if (!buffer) {
        Buffer fresh = {.next = buffers, .thread = pthread_self()};
        request(&fresh.data, &fresh.size, &fresh.limit);
        if (!fresh.data) fail("a null buffer crashes CUPTI before 12.9");
        if ((uintptr_t)fresh.data % 8) fail("a buffer is not aligned");
        buffers = buffer = memcpy(malloc(sizeof fresh), &fresh, sizeof fresh);
    }
    uint8_t* record = buffer->data + buffer->used;
    buffer->used += size, buffer->records++;
    if (end > buffer->done_at) buffer->done_at = end;
    return memset(record, 0xa5, size);
}

static void run(Stream* stream, const Node* node, uint32_t launch) {
    pthread_mutex_lock(&mutex);
    uint64_t start = now() > stream->free_at ? now() : stream->free_at;
    uint64_t end = node->nanoseconds < 0 ? 1ull << 63 : start + node->nanoseconds;
    stream->free_at = end;
    int is_recorded = is_traced[node->kind] && !(has_no_kernel_records && node->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    if (is_recorded && to_leave_untimed) to_leave_untimed--, start = end = 0;
    void* record = is_recorded && !to_drop ? room(size_of(node->kind), end) : NULL;
    if (!record && is_recorded) dropped++, to_drop--;
#define FILL(name, Record)                                                                          \
    if (record && node->kind == CUPTI_ACTIVITY_KIND_##name) {                                       \
        Record* r = record;                                                                         \
        r->kind = node->kind, r->start = start, r->end = end, r->deviceId = stream->device;         \
        r->streamId = stream->id, r->correlationId = launch, r->graphNodeId = node->id;             \
    }
    EACH_KIND(FILL)
    if (record && node->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        Kernel* k = record;
        k->name = node->name, k->gridX = 4, k->gridY = 2, k->gridZ = 1, k->blockX = 128, k->blockY = 1, k->blockZ = 3;
    } else if (record && node->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        Copy* c = record;
        c->bytes = node->amount, c->flags = CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC;
        c->copyKind = node->is_download ? CUPTI_ACTIVITY_MEMCPY_KIND_DTOH : CUPTI_ACTIVITY_MEMCPY_KIND_HTOD;
        c->srcKind = node->is_download ? CUPTI_ACTIVITY_MEMORY_KIND_DEVICE : CUPTI_ACTIVITY_MEMORY_KIND_PINNED;
        c->dstKind = node->is_download ? CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE : CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
    } else if (record && node->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        ((Set*)record)->bytes = node->amount;
    } else if (record) {
        ((PeerCopy*)record)->bytes = node->amount;
    }
    pthread_mutex_unlock(&mutex);
}

void gpu_wait(Stream* stream) { while (now() < stream->free_at) usleep(100); }

// Meanwhile it keeps any flush out, which gets its turn only if the thread sleeps between launches.
static void wait_for_room(Stream* stream) {
    static __thread long sleeps;
    struct rusage usage;
    if (stream->free_at <= now() + queue_time) return;
    getrusage(RUSAGE_THREAD, &usage);
    turns += usage.ru_nvcsw != sleeps, sleeps = usage.ru_nvcsw;
    while (stream->free_at > now() + queue_time) lock_held_at = now();
}

#define CALLS(X) \
    X(cuStreamSynchronize) X(cuMemcpyDtoHAsync_v2) X(cuModuleLoadData) X(cuMemAlloc_v2) X(cuMemAllocPitch_v2) X(cuMemAllocAsync) \
    X(cuMemFree_v2) X(cuMemCreate) X(cuMemMap) X(cuMemUnmap) X(cuMemRelease) \
    X(cuLaunchKernel) X(cuLaunchKernelEx_ptsz) X(cuMemcpyHtoDAsync_v2) X(cuMemcpyPeerAsync) X(cuMemsetD8Async) \
    X(cuGraphInstantiateWithFlags) X(cuStreamBeginRecaptureToGraph) X(cuGraphLaunch) X(cuStreamBeginCapture_v2) X(cuStreamEndCapture) X(cuLaunchHostFunc) X(cuStreamQuery)
// As in CUPTI 13.3.
#define CUPTI_DRIVER_TRACE_CBID_cuStreamBeginRecaptureToGraph 846
#define ID(name) CUPTI_DRIVER_TRACE_CBID_##name

static void submit(CUpti_CallbackId id, Stream* stream, Node node) {
    uint32_t launch = call(id, 0, CUDA_SUCCESS);
    if (stream && stream->is_recapture) {
        Node* updated = &stream->capture->nodes[stream->recaptured++];
        node.id = updated->id, *updated = node;
    } else if (stream && stream->capture) {
        Node* added = &stream->capture->nodes[stream->capture->count++];
        *added = node, added->id = ++nodes;
        resource(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, NULL, added, NULL);
    } else if (stream) {
        wait_for_room(stream);
        if (lazy_load) usleep(lazy_load / 1000), lazy_load = 0;
        run(stream, &node, launch);
        if (node.is_download) gpu_wait(stream);
    }
    call(id, launch, stream ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE);
}

static void tear_down(void) { is_torn_down = 1; }

Stream* gpu_stream(uint32_t device) {
    if (!is_initialized) {
        atexit(tear_down);
        is_initialized = 1, is_clock_early = !!own_clock;
        resource(CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, NULL, NULL, NULL);
        is_born_traced = is_traced[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL];
        resource(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, NULL, NULL, NULL);
    }
    Stream* stream = calloc(1, sizeof *stream);
    stream->device = device, stream->id = 7 + streams++;
    resource(CUPTI_CBID_RESOURCE_STREAM_CREATED, stream, NULL, NULL);
    return stream;
}

void gpu_destroy_stream(Stream* stream) { resource(CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING, stream, NULL, NULL), free(stream); }
void gpu_destroy_context(Stream* stream) {
    gpu_wait(stream), resource(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, NULL, NULL, NULL);
    give_back(0, 1), gpu_destroy_stream(stream);
}
// A launch that finds more work than this in its queue waits.
void gpu_limit_queue(long nanoseconds) { queue_time = nanoseconds; }
void gpu_drop_records(uint32_t count) { to_drop = count; }
// The next work starts before the last has ended, as a programmatic dependent launch does.
void gpu_overlap(Stream* stream, long nanoseconds) { stream->free_at -= nanoseconds; }
// 0 if nothing slows a launch, and 2 if it is traced.
int gpu_is_tracing(void) { return is_enabled[CUPTI_CB_DOMAIN_DRIVER_API][ID(cuLaunchKernel)] + is_instrumented; }
int gpu_is_clock_early(void) { return is_clock_early; }
// As when CUPTI's buffers on the device are full.
void gpu_leave_untimed(uint32_t count) { to_leave_untimed = count; }
// As after a kernel that uses the old dynamic parallelism.
void gpu_stop_kernel_records(void) { has_no_kernel_records = 1; }

// What cuptiFinalize does. CUPTI calls that itself after a fatal error.
void gpu_shut_down(int is_error) {
    CUpti_StateData data = {.notification = {CUPTI_ERROR_UNKNOWN, "the driver is gone\n"}};
    if (is_error) call_back(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, &data);
    pthread_mutex_lock(&mutex);
    is_finalized = 1, buffers = NULL;
    memset(is_enabled, 0, sizeof is_enabled), memset(is_traced, 0, sizeof is_traced);
    pthread_mutex_unlock(&mutex);
}

// Another client, which does what torch's profiler does: it never subscribes, keeps each of its
// buffers until it stops, and passes over those of others. It may leave the clock alone.
static const CUpti_ActivityKind other_kinds[] = {CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};
static uint8_t* other_buffers[33];
static int other_buffer_count, other_records;

static uint64_t other_clock(void) { return 3 * now(); }

static void other_request(uint8_t** data, size_t* size, size_t* limit) {
    if (other_buffer_count == 33) fail("the other client was flushed past its 128 MiB");
    *data = other_buffers[other_buffer_count++] = malloc(*size = 4 << 20), *limit = 0;
}

static void other_complete(CUcontext context, uint32_t stream, uint8_t* data, size_t size, size_t used) {
    for (int index = 0; index < other_buffer_count; index++) {
        for (CUpti_Activity* record = NULL; data == other_buffers[index] && !cuptiActivityGetNextRecord(data, used, &record);) {
            other_records += record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && ((Kernel*)record)->end;
        }
    }
}

void gpu_start_other_client(int has_clock) {
    if (has_clock) cuptiActivityRegisterTimestampCallback(other_clock);
    cuptiActivityRegisterCallbacks(other_request, other_complete);
    for (int index = 0; index < 3; index++) cuptiActivityEnable(other_kinds[index]);
}

void gpu_pause_other_client(void) {
    for (int index = 0; index < 3; index++) cuptiActivityDisable(other_kinds[index]);
}

// Says how many kernels it got, with their times.
int gpu_stop_other_client(void) {
    gpu_pause_other_client();
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    while (other_buffer_count) free(other_buffers[--other_buffer_count]);
    return other_records;
}

void gpu_kernel(Stream* stream, const char* name, long nanoseconds) {
    submit(launches % 2 ? ID(cuLaunchKernel) : ID(cuLaunchKernelEx_ptsz), stream, (Node){0, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, name, nanoseconds});
}
void gpu_copy(Stream* stream, long bytes, long nanoseconds) { submit(ID(cuMemcpyHtoDAsync_v2), stream, (Node){0, CUPTI_ACTIVITY_KIND_MEMCPY, NULL, nanoseconds, bytes}); }
void gpu_peer_copy(Stream* stream, long bytes, long nanoseconds) { submit(ID(cuMemcpyPeerAsync), stream, (Node){0, CUPTI_ACTIVITY_KIND_MEMCPY2, NULL, nanoseconds, bytes}); }
void gpu_set(Stream* stream, long bytes, long nanoseconds) { submit(ID(cuMemsetD8Async), stream, (Node){0, CUPTI_ACTIVITY_KIND_MEMSET, NULL, nanoseconds, bytes}); }

// To pageable memory, so the call waits.
void gpu_download(Stream* stream, long bytes, long nanoseconds) { submit(ID(cuMemcpyDtoHAsync_v2), stream, (Node){0, CUPTI_ACTIVITY_KIND_MEMCPY, NULL, nanoseconds, bytes, 1}); }

#define DRIVER_CALL(name, result, work, ...)                                    \
    name##_params parameters = {__VA_ARGS__};                                   \
    uint32_t launch = call_with(ID(name), 0, CUDA_SUCCESS, &parameters);        \
    work;                                                                       \
    call_with(ID(name), launch, result, &parameters)

static uint64_t fresh_address(void) {
    static _Atomic uint64_t count;
    return ++count << 40;
}

void gpu_synchronize(Stream* stream) { DRIVER_CALL(cuStreamSynchronize, CUDA_SUCCESS, gpu_wait(stream)); }
void gpu_load_module(long nanoseconds) { DRIVER_CALL(cuModuleLoadData, CUDA_SUCCESS, usleep(nanoseconds / 1000)); }
void gpu_load_at_next_launch(long nanoseconds) { lazy_load = nanoseconds; }
void gpu_free(uint64_t address) { DRIVER_CALL(cuMemFree_v2, CUDA_SUCCESS, , address); }
void gpu_map(uint64_t address, uint64_t bytes, uint64_t handle) { DRIVER_CALL(cuMemMap, CUDA_SUCCESS, , address, bytes, 0, handle); }
void gpu_unmap(uint64_t address, uint64_t bytes) { DRIVER_CALL(cuMemUnmap, CUDA_SUCCESS, , address, bytes); }
void gpu_release(uint64_t handle) { DRIVER_CALL(cuMemRelease, CUDA_SUCCESS, , handle); }

// The GPU has less than a tebibyte.
uint64_t gpu_allocate(uint64_t bytes, long nanoseconds) {
    CUdeviceptr address = 0;
    DRIVER_CALL(cuMemAlloc_v2, bytes >> 40 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS,
                (usleep(nanoseconds / 1000), address = fresh_address()), &address, bytes);
    return address;
}

uint64_t gpu_allocate_rows(uint64_t width, uint64_t height) {
    CUdeviceptr address = 0;
    size_t pitch = 0;
    DRIVER_CALL(cuMemAllocPitch_v2, CUDA_SUCCESS, (address = fresh_address(), pitch = (width + 511) & -512), &address, &pitch, width, height);
    return address;
}

uint64_t gpu_allocate_from_pool(Stream* stream, uint64_t bytes) {
    CUdeviceptr address = fresh_address();
    Node node = {++nodes};
    DRIVER_CALL(cuMemAllocAsync, CUDA_SUCCESS, if (stream->capture) resource(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, NULL, &node, NULL), &address, bytes);
    return address;
}

uint64_t gpu_create(uint64_t bytes, int is_on_device) {
    CUmemGenericAllocationHandle handle = 0;
    CUmemAllocationProp properties = {.location.type = is_on_device ? CU_MEM_LOCATION_TYPE_DEVICE : CU_MEM_LOCATION_TYPE_HOST_NUMA};
    DRIVER_CALL(cuMemCreate, CUDA_SUCCESS, handle = fresh_address(), &handle, bytes, &properties);
    return handle;
}

void gpu_begin_capture(Stream* stream) {
    uint32_t launch = call(ID(cuStreamBeginCapture_v2), 0, CUDA_SUCCESS);
    stream->capture = calloc(1, sizeof(Graph));
    call(ID(cuStreamBeginCapture_v2), launch, CUDA_SUCCESS);
}

void gpu_begin_recapture(Stream* stream, Graph* graph) {
    uint32_t launch = call(ID(cuStreamBeginRecaptureToGraph), 0, CUDA_SUCCESS);
    stream->capture = graph, stream->is_recapture = 1, stream->recaptured = 0;
    call(ID(cuStreamBeginRecaptureToGraph), launch, CUDA_SUCCESS);
}

Graph* gpu_end_capture(Stream* stream) {
    Graph* graph = stream->capture;
    stream->capture = NULL, stream->is_recapture = 0;
    call(ID(cuStreamEndCapture), call(ID(cuStreamEndCapture), 0, CUDA_SUCCESS), graph ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_STATE);
    return graph;
}

Graph* gpu_instantiate(Graph* graph) {
    Graph* clone = memcpy(malloc(sizeof *graph), graph, sizeof *graph);
    cuGraphInstantiateWithFlags_params parameters = {.phGraphExec = (CUgraphExec*)&clone};
    uint32_t launch = call_with(ID(cuGraphInstantiateWithFlags), 0, CUDA_SUCCESS, &parameters);
    for (int index = 0; index < clone->count; index++) {
        clone->nodes[index].id = ++nodes;
        resource(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, NULL, &clone->nodes[index], NULL);
        resource(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, NULL, &clone->nodes[index], &graph->nodes[index]);
    }
    call_with(ID(cuGraphInstantiateWithFlags), launch, CUDA_SUCCESS, &parameters);
    return clone;
}

void gpu_update(Graph* executable, Graph* graph) {
    for (int index = 0; index < graph->count; index++) {
        uint64_t id = executable->nodes[index].id;
        executable->nodes[index] = graph->nodes[index], executable->nodes[index].id = id;
#if CUDA_VERSION >= 13000
        resource(CUPTI_CBID_RESOURCE_GRAPH_NODE_UPDATED, NULL, &graph->nodes[index], &executable->nodes[index]);
#endif
    }
}

void gpu_replay(Stream* stream, Graph* graph) {
    cuGraphLaunch_params parameters = {.hGraph = (CUgraphExec)graph};
    uint32_t launch = call_with(ID(cuGraphLaunch), 0, CUDA_SUCCESS, &parameters);
    for (int index = 0; index < graph->count; index++) run(stream, &graph->nodes[index], launch);
    call_with(ID(cuGraphLaunch), launch, CUDA_SUCCESS, &parameters);
}

void gpu_destroy_graph(Graph* graph) {
    for (int index = 0; index < graph->count; index++) resource(CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING, NULL, &graph->nodes[index], NULL);
    free(graph);
}

CUresult cuDriverGetVersion(int* version) { return *version = CUDA_VERSION, CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int* count) { return enter_cuda(), *count = 2, is_initialized ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED; }
CUresult cuDeviceGetName(char* name, int size, CUdevice device) { return enter_cuda(), snprintf(name, size, "Stand-in %d", device), CUDA_SUCCESS; }

CUptiResult cuptiGetResultString(CUptiResult result, const char** name) {
    return result == CUPTI_ERROR_UNKNOWN ? *name = "CUPTI_ERROR_UNKNOWN", CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc function, void* data) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    if (!sigismember(&blocked, SIGTERM)) fail("CUPTI's thread would take the program's signals");
    if (getenv("CUDA_INJECTION64_PATH")) fail("the subscription was taken from a profiler");
    if (getenv("FAIL_cuptiSubscribe")) return atoi(getenv("FAIL_cuptiSubscribe"));
    if (callback) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    is_per_thread = CUDA_VERSION >= 13000;
    callback = function, subscriber = getpid(), *handle = (CUpti_SubscriberHandle)&subscriber;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t is_on, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    enter_cupti();
    if (handle != (CUpti_SubscriberHandle)&subscriber) fail("no such subscriber");
    if (is_finalized) return CUPTI_ERROR_INVALID_PARAMETER;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && id >= CUPTI_CBID_RESOURCE_SIZE) return CUPTI_ERROR_INVALID_PARAMETER;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API && (id == ID(cuStreamQuery) || id == ID(cuLaunchHostFunc))) fail("a call that launches nothing was slowed");
    is_enabled[domain][id] = is_on;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackState(uint32_t* is_on, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    enter_cupti();
    return is_finalized ? CUPTI_ERROR_INVALID_PARAMETER : (*is_on = is_enabled[domain][id], CUPTI_SUCCESS);
}

CUptiResult cuptiGetTimestamp(uint64_t* time) { return enter_cupti(), *time = client_now(), CUPTI_SUCCESS; }

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char** name) {
#define NAME(function) if (domain == CUPTI_CB_DOMAIN_DRIVER_API && id == ID(function)) return *name = #function, CUPTI_SUCCESS;
    CALLS(NAME)
    return *name = NULL, CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t* id) { return enter_cupti(), *id = ((Node*)node)->id, CUPTI_SUCCESS; }
CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t flag, uint32_t* id) { return enter_cupti(), *id = ((Stream*)stream)->id, CUPTI_SUCCESS; }

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, size_t* size, void* value) {
    enter_cupti();
    if (*size != 1 || is_traced[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL]) fail("an attribute has the wrong size, or comes too late");
    if (attribute == CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER) fail("zeros were promised for other clients' buffers too");
#if CUDA_VERSION >= 13000
    if (attribute == CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER) return is_per_thread = *(uint8_t*)value, CUPTI_SUCCESS;
#endif
    return CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc function) {
    if (is_traced[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL] && function != other_clock) fail("the clock changed during tracing");
    return enter_cupti(), own_clock = function, synchronize_clocks(), CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc on_request, CUpti_BuffersCallbackCompleteFunc on_complete) {
    enter_cupti();
    pthread_mutex_lock(&mutex);
    request = on_request, complete = on_complete;
    pthread_mutex_unlock(&mutex);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    if (!is_initialized) fail("tracing before CUDA is initialised would reach a forked child");
    if (getenv("FAIL_cuptiActivityEnable")) return atoi(getenv("FAIL_cuptiActivityEnable"));
    if (kind == CUPTI_ACTIVITY_KIND_KERNEL) {
        if (CUDA_VERSION < 13020 && is_traced[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL]) return CUPTI_ERROR_NOT_COMPATIBLE;
    } else if (!request || !size_of(kind) || is_traced[CUPTI_ACTIVITY_KIND_KERNEL]) {
        fail("tracing needs buffers, and kinds that leave kernels concurrent");
    }
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) is_instrumented = 1, is_born_traced = 0;
    return enter_cupti(), is_traced[kind] = 1, CUPTI_SUCCESS;
}

// A context that was created during tracing stays slow until it has seen tracing turned on.
CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) is_instrumented = is_born_traced;
    return enter_cupti(), is_traced[kind] = 0, CUPTI_SUCCESS;
}

#if CUDA_VERSION >= 13020
CUptiResult cuptiActivityGetEnabledKinds(CUpti_SubscriberHandle handle, CUpti_ActivityKind* kinds, uint32_t* size, uint32_t* count) {
    *count = 0;
    for (int kind = 0; kind < sizeof is_traced; kind++) *count += is_traced[kind];
    return enter_cupti(), CUPTI_SUCCESS;
}
#endif

// Unlike its header says, this succeeds before any client has registered buffers.
CUptiResult cuptiActivityFlushAll(uint32_t flags) {
    if (in_callback) fail("a flush in a callback");
    for (uint64_t turn = turns; turn == turns && now() < lock_held_at + 500000000;) usleep(100);
    return enter_cupti(), give_back(0, flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED), CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t used, CUpti_Activity** record) {
    uint8_t* next = *record ? (uint8_t*)*record + size_of((*record)->kind) : buffer;
    return next < buffer + used ? *record = (CUpti_Activity*)next, CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t* count) {
    return enter_cupti(), *count = __atomic_exchange_n(&dropped, 0, __ATOMIC_RELAXED), CUPTI_SUCCESS;
}
