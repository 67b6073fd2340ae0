// An ITT collector whose events do nothing, so that only its caller is timed. Like any collector
// it must give one handle for each name, which it finds in a list behind a lock.
#define INTEL_NO_MACRO_BODY
#define INTEL_ITTNOTIFY_API_PRIVATE
#include "ittnotify.h"
#include "ittnotify_config.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static void nothing(void) {}

static __itt_domain* domain_create(const char* name) {
    static __itt_domain enabled = {.flags = 1};
    return &enabled;
}

static __itt_string_handle* string_handle_create(const char* name) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static __itt_string_handle* first;
    pthread_mutex_lock(&lock);
    __itt_string_handle** place = &first;
    while (*place && strcmp((*place)->strA, name)) place = &(*place)->next;
    if (!*place) {
        *place = calloc(1, sizeof **place);
        (*place)->strA = strdup(name);
    }
    __itt_string_handle* found = *place;
    pthread_mutex_unlock(&lock);
    return found;
}

void __itt_api_init(__itt_global* global, __itt_group_id groups) {
    for (__itt_api_info* call = global->api_list_ptr; call->name; call++) {
        int is_event = strstr(call->name, "__itt_task_") || strstr(call->name, "__itt_marker") ||
                       strstr(call->name, "__itt_metadata_");
        *call->func_ptr = is_event                                            ? (void*)nothing
                          : !strcmp(call->name, "__itt_domain_create")        ? (void*)domain_create
                          : !strcmp(call->name, "__itt_string_handle_create") ? (void*)string_handle_create
                                                                              : NULL;
    }
}
