// The C and C++ peers. Each function makes `count` events, eight to a turn of its loop.
#include <nvtx3/nvToolsExtCounters.h>
#include <nvtx3/nvToolsExtSemanticsTime.h>
#include <nvtx3/nvtx3.hpp>

#include <dlfcn.h>
#include <x86intrin.h>

#include <cstdlib>
#include <sstream>

#define WORK asm volatile("" : "+r"(i)::"memory");
#define TWICE(code) code code
#define FIVE(code) code code code code code
#define TEN(code) TWICE(FIVE(code))
#define LOOP(...) \
    for (uint64_t turn = 0, i = 0; turn < count / 8; turn++) { \
        { __VA_ARGS__ } { __VA_ARGS__ } { __VA_ARGS__ } { __VA_ARGS__ } \
        { __VA_ARGS__ } { __VA_ARGS__ } { __VA_ARGS__ } { __VA_ARGS__ } \
    }

using Registered = nvtx3::registered_string_in<nvtx3::domain::global>;

static uint64_t schema_of(nvtxPayloadSchemaEntry_t* entries, size_t count, size_t size, uint64_t flags) {
    nvtxPayloadSchemaAttr_t schema{};
    schema.fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_FLAGS |
                       NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES |
                       NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_STATIC_SIZE;
    schema.type = NVTX_PAYLOAD_SCHEMA_TYPE_STATIC;
    schema.flags = flags;
    schema.entries = entries;
    schema.numEntries = count;
    schema.payloadStaticSize = size;
    return nvtxPayloadSchemaRegister(nullptr, &schema);
}

extern "C" {

void cpp_range(uint64_t count) { LOOP(NVTX3_FUNC_RANGE(); WORK) }

void cpp_colored(uint64_t count) {
    static Registered label{"colored"};
    static nvtx3::event_attributes event{label, nvtx3::rgb{118, 185, 0}};
    LOOP(nvtx3::scoped_range range{event}; WORK)
}

void cpp_payload(uint64_t count) {
    static Registered label{"payload"};
    LOOP(nvtx3::scoped_range range{label, nvtx3::payload{i}}; WORK)
}

void cpp_start_end(uint64_t count) {
    static Registered label{"start"};
    LOOP(auto range = nvtx3::start_range(label); WORK nvtx3::end_range(range);)
}

void cpp_mark(uint64_t count) {
    static Registered label{"mark"};
    LOOP(nvtx3::mark(label); WORK)
}

void cpp_named(uint64_t count) { LOOP(nvtx3::scoped_range range{"a name from run time"}; WORK) }

__attribute__((noinline)) void cpp_hundred_sites(uint64_t i) { TEN(TEN({ NVTX3_FUNC_RANGE(); WORK })) }

}

template <int N> __attribute__((noinline)) void hundreds(uint64_t i) {
    if constexpr (N > 1) hundreds<N - 1>(i);
    TEN(TEN({ NVTX3_FUNC_RANGE(); WORK }))
}

extern "C" {

void cpp_many_sites(uint64_t count) {
    for (uint64_t turn = 0; turn < count / 2000; turn++) {
        cpp_hundred_sites(turn);
        hundreds<19>(turn);
    }
}

void c_fields(uint64_t count) {
    struct Fields { uint64_t step, tokens; double loss; };
    static nvtxPayloadSchemaEntry_t entries[] = {
        {0, NVTX_PAYLOAD_ENTRY_TYPE_UINT64, "step"},
        {0, NVTX_PAYLOAD_ENTRY_TYPE_UINT64, "tokens"},
        {0, NVTX_PAYLOAD_ENTRY_TYPE_DOUBLE, "loss"},
    };
    static uint64_t schema = schema_of(entries, 3, sizeof(Fields), 0);
    static Registered label{"fields"};
    nvtxEventAttributes_t event = *nvtx3::event_attributes{label}.get();
    LOOP(Fields fields{i, i + 1, 0.25}; nvtxPayloadRangePush(nullptr, &event, schema, &fields, sizeof fields);
         WORK nvtxDomainRangePop(nullptr);)
}

void c_counter(uint64_t count) {
    static nvtxCounterAttr_t counter{sizeof counter, NVTX_PAYLOAD_ENTRY_TYPE_INT64, "C counter"};
    static uint64_t id = nvtxCounterRegister(nullptr, &counter);
    LOOP(nvtxCounterSampleInt64(nullptr, id, i); WORK)
}

// The least that a batched range can cost: two clock readings, and its share of a submission.
void c_batched(uint64_t count) {
    struct Range { uint64_t begin, end; nvtxStringHandle_t label; uint32_t color, category; };
    static nvtxSemanticsTime_t clock{
        {sizeof clock, NVTX_SEMANTIC_ID_TIME_V1, NVTX_TIME_SEMANTIC_VERSION}, NVTX_TIMESTAMP_TYPE_CPU_TSC};
    static nvtxPayloadSchemaEntry_t entries[] = {
        {NVTX_PAYLOAD_ENTRY_FLAG_TIMESTAMP | NVTX_PAYLOAD_ENTRY_FLAG_RANGE_BEGIN, NVTX_PAYLOAD_ENTRY_TYPE_INT64,
         "from", nullptr, 0, 0, &clock.header},
        {NVTX_PAYLOAD_ENTRY_FLAG_TIMESTAMP | NVTX_PAYLOAD_ENTRY_FLAG_RANGE_END, NVTX_PAYLOAD_ENTRY_TYPE_INT64,
         "to", nullptr, 0, 0, &clock.header},
        {NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE, NVTX_PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE, "label"},
        {0, NVTX_PAYLOAD_ENTRY_TYPE_COLOR_ARGB, "color"},
        {0, NVTX_PAYLOAD_ENTRY_TYPE_CATEGORY, "category"},
    };
    static uint64_t schema = schema_of(entries, 5, sizeof(Range), NVTX_PAYLOAD_SCHEMA_FLAG_RANGE_PUSHPOP);
    static Registered label{"floor"};
    static Range ranges[1024];
    for (uint64_t i = 0; i < count;) {
        Range* next = ranges;
        for (; next != std::end(ranges) && i < count; i++) {
            uint64_t begin = __rdtsc();
            WORK
            *next++ = {begin, __rdtsc(), label.get_handle(), 0xff808080, 0};
        }
        nvtxEventBatch_t batch{schema, (next - ranges) * sizeof(Range), ranges, NVTX_SCOPE_CURRENT_SW_THREAD};
        nvtxEventBatchSubmit(nullptr, &batch);
    }
}

#define FIND_ROCTX \
    static void* library = dlopen(getenv("GPU_RANGE_ROCTX"), RTLD_NOW); \
    static auto push = reinterpret_cast<int (*)(const char*)>(dlsym(library, "roctxRangePushA")); \
    static auto pop = reinterpret_cast<int (*)()>(dlsym(library, "roctxRangePop"));

void c_roctx(uint64_t count) {
    FIND_ROCTX
    LOOP(push("range"); WORK pop();)
}

// How C++ projects commonly give a ROCTx range a group.
void cpp_roctx_group(uint64_t count) {
    FIND_ROCTX
    LOOP(std::stringstream label; label << "multiply" << "::" << "linear algebra"; push(label.str().c_str());
         WORK pop();)
}

}
