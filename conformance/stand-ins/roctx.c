// A ROCTx library with rocprofv3 behind it. It logs what the tool would keep, and fails wherever
// the tool aborts or goes wrong. Macros:
//   LEGACY        only the five calls of libroctx64
//   INCOMPLETE    no roctxRangePop
//   TOOL          it defines the symbol by which a preloaded tool is found
//   ROCPROF_SYS   it is rocprof-sys, which takes a stop for a pop
//   ROCM_6        while paused it hears no pop, and it aborts on an end whose start it missed
#include <stdatomic.h>
#include <stdint.h>

#include "thread_state.h"

enum { DEEPEST = 1 << 14, UNHEARD = 1 << 30 };

static atomic_int is_paused;
static __thread ThreadState correlation_ids, range_stack;
// The caller's open ranges, and for each its place on the tool's stack, or 0.
static __thread short places[DEEPEST];
static __thread int level, stacked;

// For the tests: called inside each push and each resume.
void (*during_call)(void);

__attribute__((constructor)) static void start(void) { is_paused = getenv("ROCPROF_SELECTED_REGIONS") != NULL; }

static int hears(void) {
    if (is_paused) return 0;
    use(&correlation_ids);
    return 1;
}

void roctxMarkA(const char* name) {
    if (hears()) say("mark %s", name);
}

int roctxRangePushA(const char* name) {
    if (during_call) during_call();
    places[level] = 0;
    if (hears()) {
        use(&range_stack);
        places[level] = ++stacked;
        say("push %s", name);
    }
    return level++;
}

#ifndef INCOMPLETE
int roctxRangePop(void) {
    if (level == 0) fail("a pop with no push");
    int place = places[--level];
#ifdef ROCM_6
    if (is_paused) return level;
#endif
    use(&range_stack);
    if (stacked == 0) return level;
    if (place != stacked--) fail("a pop closed another range than its own");
    use(&correlation_ids);
    say("pop");
    return level;
}
#endif

uint64_t roctxRangeStartA(const char* name) {
    static atomic_ulong next = 1;
    if (!hears()) return UNHEARD;
    uint64_t id = next++;
    say("start %s as %lu", name, id);
    return id;
}

void roctxRangeStop(uint64_t id) {
#ifdef ROCPROF_SYS
    fail("a stop closes this thread's last range, whatever the id");
#endif
#ifdef ROCM_6
    if (id == UNHEARD && !is_paused) fail("a stop whose start was not heard");
#endif
    if (id == UNHEARD) return;
    use(&correlation_ids);
    say("stop %lu", id);
}

#ifndef LEGACY
int roctxProfilerPause(uint64_t thread) {
    use(&correlation_ids);
    if (thread != 0 || atomic_exchange(&is_paused, 1)) fail("a pause while paused");
    say("pause");
    return 0;
}

int roctxProfilerResume(uint64_t thread) {
    use(&correlation_ids);
    if (during_call) during_call();
    if (atomic_exchange(&is_paused, 0)) say("resume");
    return 0;
}

#define NAME(...) return hears() ? say(__VA_ARGS__), 0 : 0
int roctxNameOsThread(const char* name) { NAME("thread %s", name); }
int roctxNameHipDevice(const char* name, int device) { NAME("device %d %s", device, name); }
int roctxNameHipStream(const char* name, const void* stream) { NAME("stream %p %s", stream, name); }
#endif

#ifdef TOOL
void rocprofiler_configure(void) {}
#endif

#ifdef ROCPROF_SYS
void rocprofsys_push_region(void) {}
#endif
