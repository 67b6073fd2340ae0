// An old AMD tool, to be preloaded. Like roctracer it looks for libroctx64 once, and only among
// the libraries that are loaded already.
#include <dlfcn.h>
#include <stdint.h>

#include "log.h"

static int hear(int domain, unsigned call, const char** text) {
    static const char* const calls[] = {"mark", "push", "pop", "start", "stop"};
    int has_text = call == 0 || call == 1 || call == 3;
    say(has_text ? "%s %s" : "%s", calls[call], *text);
    return 0;
}

__attribute__((constructor)) static void start(void) {
    void* library = dlopen("libroctx64.so.4", RTLD_LAZY | RTLD_NOLOAD);
    if (library) ((void (*)(void*))dlsym(library, "roctxRegisterTracerCallback"))(hear);
}
