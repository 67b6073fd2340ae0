// HIP's runtime, as far as waiting goes. HIP_ERROR is the code that a wait returns.
#include "log.h"

int hipDeviceSynchronize(void) {
    say("hip wait");
    return getenv("HIP_ERROR") ? atoi(getenv("HIP_ERROR")) : 0;
}

const char* hipGetErrorName(int code) { return "hipErrorLaunchFailure"; }
