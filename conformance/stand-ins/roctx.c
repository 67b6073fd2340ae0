// A strict ROCTx library, which fails wherever AMD's tools abort or go wrong. Macros:
//   LEGACY        only the five calls of libroctx64
//   INCOMPLETE    no roctxRangePop
//   TOOL          it defines the symbol by which a preloaded tool is found
//   ROCPROF_SYS   it is rocprof-sys, which takes a stop for a pop
#include <stdatomic.h>
#include <stdint.h>

#include "log.h"

static atomic_int is_paused;
static __thread int depth;

__attribute__((constructor)) static void start(void) { is_paused = getenv("ROCPROF_SELECTED_REGIONS") != NULL; }

void roctxMarkA(const char* name) { say("mark %s", name); }

int roctxRangePushA(const char* name) {
    if (is_paused) fail("a push while paused is not stacked, so its pop would close an outer range");
    say("push %s", name);
    return depth++;
}

#ifndef INCOMPLETE
int roctxRangePop(void) {
    if (depth == 0) fail("a pop with no push");
    say("pop");
    return --depth;
}
#endif

uint64_t roctxRangeStartA(const char* name) {
    static atomic_ulong next = 1;
    uint64_t id = next++;
    say("start %s as %lu", name, id);
    return id;
}

void roctxRangeStop(uint64_t id) {
#ifdef ROCPROF_SYS
    fail("a stop closes this thread's last range, whatever the id");
#endif
    say("stop %lu", id);
}

#ifndef LEGACY
int roctxProfilerPause(uint64_t thread) {
    if (thread != 0 || atomic_exchange(&is_paused, 1)) fail("a pause while paused");
    say("pause");
    return 0;
}

int roctxProfilerResume(uint64_t thread) {
    is_paused = 0;
    say("resume");
    return 0;
}

int roctxNameOsThread(const char* name) { return say("thread %s", name), 0; }
int roctxNameHipDevice(const char* name, int device) { return say("device %d %s", device, name), 0; }
int roctxNameHipStream(const char* name, const void* stream) { return say("stream %p %s", stream, name), 0; }
#endif

#ifdef TOOL
void rocprofiler_configure(void) {}
#endif

#ifdef ROCPROF_SYS
void rocprofsys_push_region(void) {}
#endif
