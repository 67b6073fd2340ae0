// What a C++ `thread_local` does: it is made at its first use on a thread, and destroyed when the
// thread ends or calls `exit`, before those that were made earlier.
#include "log.h"

extern void* __dso_handle;
int __cxa_thread_atexit_impl(void (*destroy)(void*), void* object, void* library);

typedef enum { UNMADE, ALIVE, DESTROYED } ThreadState;

static void destroy(void* state) { *(ThreadState*)state = DESTROYED; }

static void use(ThreadState* state) {
    if (*state == DESTROYED) fail("a call used thread state that has been destroyed");
    if (*state == UNMADE) __cxa_thread_atexit_impl(destroy, state, &__dso_handle);
    *state = ALIVE;
}
