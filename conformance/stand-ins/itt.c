// An ITT collector with the calls that Intel's reference one leaves out.
#define INTEL_NO_MACRO_BODY
#define INTEL_ITTNOTIFY_API_PRIVATE
#include "ittnotify.h"
#include "ittnotify_config.h"
#include "log.h"

// The latest overlapped task.
static struct { unsigned long long id; const char* name; } task;

static const char* owner(__itt_id id) { return !id.d1 ? "the task" : id.d1 == task.id ? task.name : "?"; }

__itt_domain* __itt_domain_create(const char* name) {
    __itt_domain* domain = calloc(1, sizeof *domain);
    domain->flags = strcmp(name, "disabled") != 0;
    return domain;
}

__itt_string_handle* __itt_string_handle_create(const char* name) {
    __itt_string_handle* handle = calloc(1, sizeof *handle);
    handle->strA = strdup(name);
    return handle;
}

void __itt_task_begin(const __itt_domain* domain, __itt_id id, __itt_id parent, __itt_string_handle* name) {}
void __itt_task_end(const __itt_domain* domain) {}
void __itt_thread_set_name(const char* name) { say("thread %s", name); }
void __itt_task_end_overlapped(const __itt_domain* domain, __itt_id id) { say("end %s", owner(id)); }

void __itt_task_begin_overlapped(const __itt_domain* domain, __itt_id id, __itt_id parent, __itt_string_handle* name) {
    task.id = id.d1;
    say("begin %s", task.name = name->strA);
}

void __itt_marker(const __itt_domain* domain, __itt_id id, __itt_string_handle* name, __itt_scope scope) {
    say("marker %s", name->strA);
}

void __itt_metadata_str_add(const __itt_domain* domain, __itt_id id, __itt_string_handle* key, const char* text, size_t length) {
    say("%s has %s=%.*s", owner(id), key->strA, (int)length, text);
}

void __itt_api_init(__itt_global* global, __itt_group_id groups) {
    for (__itt_api_info* call = global->api_list_ptr; call->name; call++) {
        *call->func_ptr = __itt_get_proc(global->lib, call->name);
    }
}
