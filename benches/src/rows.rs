//! The table's rows: what is compared with what, and under which tool.

pub struct Setting {
    pub name: &'static str,
    /// Events in one sample.
    pub count: u64,
    pub rounds: usize,
    /// Each is what is measured, its contender, the peer, and the peer's contender.
    pub rows: &'static [[&'static str; 4]],
}

#[rustfmt::skip]
pub const SETTINGS: &[Setting] = &[
    Setting { name: "idle", count: 160_000, rounds: 101, rows: &[
        ["range", "range", "nvtx3.hpp", "cpp_range"],
        ["range", "range", "`nvtx` 2.0", "nvtx2_range"],
        ["range", "range", "`nvtx` 2.0, registered", "nvtx2_registered"],
        ["range", "range", "`nvtx` 1.3", "nvtx1_range"],
        ["range", "range", "`tracing` span", "span"],
        ["formatted label", "formatted", "nvtx3.hpp", "cpp_range"],
        ["three fields", "fields", "nvtx3.hpp", "cpp_range"],
        ["one poll", "poll", "nvtx3.hpp", "cpp_range"],
        ["`start_range!`", "start_end", "nvtx3.hpp", "cpp_range"],
        ["registered `Attributes`", "registered", "nvtx3.hpp", "cpp_range"],
        ["`Attributes`", "named", "nvtx3.hpp, a string", "cpp_named"],
        ["`push_range!` and `pop_range`", "manual", "nvtx3.hpp", "cpp_range"],
        ["`mark!`", "mark", "nvtx3.hpp mark", "cpp_mark"],
        ["`counter!`", "counter", "C", "c_counter"],
        ["2,000 distinct sites", "many_sites", "nvtx3.hpp", "cpp_many_sites"],
        ["span, `TracingLayer`", "layer:span", "`nvtx` 2.0 layer", "nvtx_layer:span"],
    ] },
    Setting { name: "nsys", count: 200, rounds: 1001, rows: &[
        ["range", "range", "nvtx3.hpp", "cpp_range"],
        ["range", "range", "`nvtx` 2.0", "nvtx2_range"],
        ["range", "range", "`nvtx` 1.3", "nvtx1_range"],
        ["payload", "payload", "nvtx3.hpp", "cpp_payload"],
        ["three fields", "fields", "C, same schema", "c_fields"],
        ["three fields", "fields", "`nvtx` 2.0, `format!`", "nvtx2_formatted"],
        ["formatted label", "formatted", "`nvtx` 2.0, `format!`", "nvtx2_formatted"],
        ["one poll", "poll", "nvtx3.hpp", "cpp_range"],
        ["`start_range!`", "start_end", "nvtx3.hpp", "cpp_start_end"],
        ["registered `Attributes`", "registered", "nvtx3.hpp", "cpp_range"],
        ["`Attributes`", "named", "nvtx3.hpp, a string", "cpp_named"],
        ["`push_range!` and `pop_range`", "manual", "nvtx3.hpp", "cpp_range"],
        ["`mark!`", "mark", "nvtx3.hpp", "cpp_mark"],
        ["`counter!`", "counter", "C", "c_counter"],
        ["span, `TracingLayer`", "layer:span", "`nvtx` 2.0 layer", "nvtx_layer:span"],
        ["event, `TracingLayer`", "layer:event", "`nvtx` 2.0 layer", "nvtx_layer:event"],
    ] },
    Setting { name: "nsys-batch", count: 8000, rounds: 61, rows: &[
        ["batched range", "batched", "nvtx3.hpp", "cpp_range"],
        ["batched, 8 deep", "batched_deep", "nvtx3.hpp", "cpp_range"],
        ["batched, payload", "batched_payload", "nvtx3.hpp", "cpp_payload"],
        ["batched, 8 deep, payload", "batched_deep_payload", "nvtx3.hpp", "cpp_payload"],
        ["batched, three fields", "batched_fields", "`nvtx` 2.0, `format!`", "nvtx2_formatted"],
        ["batched range", "batched", "the floor: a C loop", "c_batched"],
        ["filtered-out range", "excluded", "a recorded one", "range"],
        ["batched span, `TracingLayer`", "layer:batched_span", "`nvtx` 2.0 layer", "nvtx_layer:span"],
    ] },
    Setting { name: "recorder", count: 80_000, rounds: 9, rows: &[
        ["range, calling thread", "caller:range", "`puffin`, top-level scope", "puffin_top:puffin_scope"],
        ["range, calling thread", "caller:range", "`puffin`, nested scope", "puffin:puffin_scope"],
        ["range, calling thread", "caller:range", "the floor: two clock reads", "clock_reads"],
        ["three fields, calling thread", "caller:fields", "`puffin`, `format!`", "puffin:puffin_data"],
        ["formatted label, calling thread", "caller:formatted", "`puffin`, `format!`", "puffin:puffin_data"],
        ["range, written", "written:range", "`tracing-chrome`", "chrome:span"],
        ["three fields, written", "written:fields", "`tracing-chrome`", "chrome:span_fields"],
        ["`start_range!`, written", "written:start_end", "`tracing-chrome`", "chrome:span"],
        ["`Attributes`, written", "written:named", "`tracing-chrome`", "chrome:span"],
        ["`mark!`, written", "written:mark", "`tracing-chrome`", "chrome:event"],
        ["`counter!`, written", "written:counter", "`tracing-chrome`", "chrome:event"],
    ] },
    Setting { name: "observer", count: 40_000, rounds: 21, rows: &[
        ["range", "observed:range", "an empty `tracing` layer", "no_layer:span"],
        ["three fields", "observed:fields", "an empty `tracing` layer", "no_layer:span_fields"],
    ] },
    Setting { name: "ROCTx", count: 40_000, rounds: 21, rows: &[
        ["range with a group", "group", "C++ stringstream", "cpp_roctx_group"],
        ["payload", "payload", "C++ stringstream", "cpp_roctx_group"],
        ["`start_range!`", "start_end", "C++ stringstream", "cpp_roctx_group"],
        ["`Attributes`", "named", "C++ stringstream", "cpp_roctx_group"],
    ] },
    Setting { name: "ITT", count: 40_000, rounds: 21, rows: &[
        ["range", "range", "`ittapi` task", "ittapi_task"],
        ["payload", "payload", "`ittapi` task", "ittapi_task"],
        ["`start_range!`", "start_end", "`ittapi` task", "ittapi_task"],
        ["`Attributes`", "named", "`ittapi` task", "ittapi_task"],
    ] },
];
