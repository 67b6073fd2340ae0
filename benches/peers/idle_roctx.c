// A ROCTx library that does nothing, so that only its caller is timed.
#include <stdint.h>

void roctxMarkA(const char* name) {}
int roctxRangePushA(const char* name) { return 0; }
int roctxRangePop(void) { return 0; }
uint64_t roctxRangeStartA(const char* name) { return 1; }
void roctxRangeStop(uint64_t id) {}
int roctxProfilerPause(uint64_t thread) { return 0; }
int roctxProfilerResume(uint64_t thread) { return 0; }
