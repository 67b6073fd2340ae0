// An NVTX tool without the extensions, as Nsight Compute in effect is. Macros choose its faults:
//   FAILS         its entry point fills the table, then reports failure
//   ONLY=N        it fills slot N alone, beside push and pop
//   NO_POP        it leaves the pop's slot empty
//   CALLS_BACK    it calls the function whose address is in CALL_BACK while it starts
//   VIA_DRIVER    it attaches as the CUDA driver would
//   LINKED        it attaches by being linked into the program
#define NVTX_NO_IMPL
#include <errno.h>
#include <nvtx3/nvToolsExt.h>

#include "log.h"

static const char* name_of(nvtxDomainHandle_t domain) { return domain ? (const char*)domain : "-"; }

static const char* label_of(const nvtxEventAttributes_t* event) {
    // A registered string's handle is the address of its copy.
    errno = EILSEQ;
    return event->message.ascii;
}

static nvtxDomainHandle_t create_domain(const char* name) {
    say("domain %s", name);
    return (nvtxDomainHandle_t)strdup(name);
}

static nvtxStringHandle_t register_string(nvtxDomainHandle_t domain, const char* text) {
    say("register %s %s", name_of(domain), text);
    return (nvtxStringHandle_t)strdup(text);
}

static void name_category(nvtxDomainHandle_t domain, uint32_t id, const char* name) {
    say("category %s %s", name_of(domain), name);
}

static void mark(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) {
    say("mark %s %s", name_of(domain), label_of(event));
}

static int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) {
    say("push %s %s", name_of(domain), label_of(event));
    return -1;
}

static int pop(nvtxDomainHandle_t domain) {
    say("pop %s", name_of(domain));
    errno = EILSEQ;
    return -1;
}

static int initialize(NvtxGetExportTableFunc_t export_table) {
    const NvtxExportTableVersionInfo* version = export_table(NVTX_ETID_VERSIONINFO);
    const NvtxExportTableCallbacks* callbacks = export_table(NVTX_ETID_CALLBACKS);
    version->SetInjectionNvtxVersion(NVTX_VERSION);
    NvtxFunctionTable table;
    unsigned size;
    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size)) fail("no core module");
    if (size != NVTX_CBID_CORE2_SIZE || table[0] || table[size]) fail("the table has the wrong shape");
#ifdef CALLS_BACK
    ((void (*)(void))strtoull(getenv("CALL_BACK"), NULL, 10))();
#endif
    NvtxFunctionPointer slots[NVTX_CBID_CORE2_SIZE] = {
        [NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)create_domain,
        [NVTX_CBID_CORE2_DomainRegisterStringA] = (NvtxFunctionPointer)register_string,
        [NVTX_CBID_CORE2_DomainNameCategoryA] = (NvtxFunctionPointer)name_category,
        [NVTX_CBID_CORE2_DomainMarkEx] = (NvtxFunctionPointer)mark,
    };
    for (unsigned slot = 1; slot < size; slot++) {
#ifdef ONLY
        if (slot != ONLY) continue;
#endif
        if (slots[slot]) *table[slot] = slots[slot];
    }
    *table[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push;
#ifndef NO_POP
    *table[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)pop;
#endif
#ifdef FAILS
    return 0;
#endif
    return 1;
}

#ifdef VIA_DRIVER
int cuNvtxGetInjectionInitializer(int kind, void** initializer) {
    *initializer = kind == 1 ? (void*)initialize : NULL;
    return kind != 1;
}
#elif defined LINKED
NvtxInitializeInjectionNvtxFunc_t InitializeInjectionNvtx2_fnptr = initialize;
#else
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) { return initialize(export_table); }
#endif
