// unitrace's ITT collector. It logs an event as a line of JSON when it ends, and escapes nothing.
#define INTEL_NO_MACRO_BODY
#define INTEL_ITTNOTIFY_API_PRIVATE
#include "ittnotify.h"
#include "ittnotify_config.h"
#include "thread_state.h"

static __thread ThreadState task_stack, event_buffer;
static __thread struct { char domain[511], name[511], values[2048]; } tasks[16];
static __thread int depth;

// Only a run that starts paused obeys pauses, and the environment says whether it is paused now.
static int collects(void) {
    const char* state = getenv("PTI_ENABLE_COLLECTION");
    return !getenv("UNITRACE_StartPaused") || (state && *state != '0');
}

void __itt_pause(void) { setenv("PTI_ENABLE_COLLECTION", "0", 1); }
void __itt_resume(void) { setenv("PTI_ENABLE_COLLECTION", "1", 1); }

__itt_domain* __itt_domain_create(const char* name) {
    __itt_domain* domain = calloc(1, sizeof *domain);
    domain->flags = 1;
    domain->nameA = strdup(name);
    return domain;
}

__itt_string_handle* __itt_string_handle_create(const char* name) {
    __itt_string_handle* handle = calloc(1, sizeof *handle);
    handle->strA = strdup(name);
    return handle;
}

void __itt_task_begin(const __itt_domain* domain, __itt_id id, __itt_id parent, __itt_string_handle* name) {
    if (!collects()) return;
    use(&task_stack);
    snprintf(tasks[depth].domain, sizeof tasks->domain, "%s", domain->nameA);
    snprintf(tasks[depth].name, sizeof tasks->name, "%s", name->strA);
    tasks[depth++].values[0] = 0;
}

void __itt_task_end(const __itt_domain* domain) {
    if (!collects()) return;
    use(&task_stack);
    if (depth == 0 || strcmp(tasks[depth - 1].domain, domain->nameA)) return;
    use(&event_buffer);
    depth--;
    say("[\"%s::%s\"%s]", tasks[depth].domain, tasks[depth].name, tasks[depth].values);
}

void __itt_marker(const __itt_domain* domain, __itt_id id, __itt_string_handle* name, __itt_scope scope) {
    if (!collects()) return;
    use(&event_buffer);
    say(id.d1 ? "[\"%s::%s::%llu\"]" : "[\"%s::%s\"]", domain->nameA, name->strA, id.d1);
}

// A value goes to the current task, whatever the id.
#define ADD(format, ...)                                                                     \
    if (collects() && (use(&task_stack), depth)) {                                           \
        char* values = tasks[depth - 1].values;                                              \
        sprintf(values + strlen(values), ",{\"%s\":" format "}", key->strA, __VA_ARGS__);    \
    }

void __itt_metadata_add(const __itt_domain* domain, __itt_id id, __itt_string_handle* key, __itt_metadata_type type, size_t count, void* data) {
    if (type == __itt_metadata_float) {
        ADD("%f", *(float*)data)
    } else if (type != __itt_metadata_double) {
        ADD("%d", *(int*)data)
    }
}

void __itt_metadata_str_add(const __itt_domain* domain, __itt_id id, __itt_string_handle* key, const char* text, size_t length) {
    if (length == 0) return;
    ADD("\"%.*s\"", (int)length, text)
}

void __itt_task_begin_overlapped(const __itt_domain* domain, __itt_id id, __itt_id parent, __itt_string_handle* name) {}
void __itt_task_end_overlapped(const __itt_domain* domain, __itt_id id) {}
// Its own addition to ITT, for MPI.
void __itt_task_end_internal_ex_info(void) {}

void __itt_api_init(__itt_global* global, __itt_group_id groups) {
    for (__itt_api_info* call = global->api_list_ptr; call->name; call++) {
        *call->func_ptr = __itt_get_proc(global->lib, call->name);
    }
}
