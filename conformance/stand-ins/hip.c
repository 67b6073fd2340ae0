// HIP's runtime, as far as waiting goes. HIP_ERROR is the code that a wait returns.
#include <stdint.h>

#include "log.h"

enum { CAPTURE_IMPLICIT = 906 };

static intptr_t capturing;

// For the tests.
void begin_capture(intptr_t stream) { capturing = stream; }

int hipDeviceSynchronize(void) {
    if (capturing) fail("a wait breaks a graph");
    say("hip wait");
    return getenv("HIP_ERROR") ? atoi(getenv("HIP_ERROR")) : 0;
}

// Odd streams are non-blocking ones, of which the default stream knows nothing.
int hipStreamIsCapturing(intptr_t stream, int* status) {
    if (!stream && capturing && capturing % 2 == 0) return CAPTURE_IMPLICIT;
    *status = stream && stream == capturing;
    return 0;
}

const char* hipGetErrorName(int code) { return "hipErrorLaunchFailure"; }
