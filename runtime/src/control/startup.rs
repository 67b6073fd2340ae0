//! Once in a process: read the variables, find the profilers, and maybe close the gate.

use super::{filter::Filter, gate, status};
use crate::{
    outputs::{itt, nvtx, recorder, roctx},
    sys::{env, lock::ColdLock, terminal::notice},
};
use std::{borrow::Cow, sync::OnceLock};

/// What attached, or why nothing did.
pub(crate) type Attachment = Result<Cow<'static, str>, Cow<'static, str>>;

pub(crate) struct Settings {
    pub(crate) filter: Filter,
    pub(crate) logs: bool,
    pub(crate) nvtx: Attachment,
    pub(crate) roctx: Attachment,
    pub(crate) itt: Attachment,
}

/// Variables by which nsys and ncu show themselves when they do not trace NVTX.
const CUDA_TOOL_VARIABLES: [&str; 3] =
    ["CUDA_INJECTION64_PATH", "NSYS_PROFILING_SESSION_ID", "NV_COMPUTE_PROFILER_PERFWORKS_DIR"];

static SETTINGS: OnceLock<Settings> = OnceLock::new();
static STARTING: ColdLock<()> = ColdLock::new();

/// Starts the runtime if need be. A tool that calls back while it loads gets `None`.
pub(crate) fn settings() -> Option<&'static Settings> {
    if gate::COMPILED_IN && !gate::has_started() {
        STARTING.with(|()| {
            if !gate::has_started() {
                start();
            }
        });
    }
    SETTINGS.get()
}

fn start() {
    let is_privileged = env::is_privileged();
    let attach = |attach: fn() -> Attachment| match is_privileged {
        true => Err("a setuid program loads no tool".into()),
        false => attach(),
    };
    let (filter, problems) = Filter::parse(&env::text("GPU_RANGE_FILTER").unwrap_or_default());
    for problem in problems {
        notice(format_args!("GPU_RANGE_FILTER: {problem}"));
    }
    let settings = Settings {
        filter,
        logs: env::switch("GPU_RANGE_LOG") == Some(true),
        nvtx: attach(nvtx::attach),
        roctx: attach(roctx::attach),
        itt: attach(itt::attach),
    };
    let settings = SETTINGS.get_or_init(|| settings);
    if !is_privileged && let Some(path) = env::get("GPU_RANGE_TRACE") {
        recorder::start_until_exit(path);
    }
    let found = [
        (gate::NVTX, settings.nvtx.is_ok()),
        (gate::ROCTX, settings.roctx.is_ok()),
        (gate::ITT, settings.itt.is_ok()),
        (gate::CUDA_TOOL, CUDA_TOOL_VARIABLES.iter().any(|name| env::get(name).is_some())),
    ];
    let attached = found.iter().filter(|(_, is_found)| *is_found).map(|(bit, _)| bit).sum();
    gate::finish_start(attached, settings.filter.is_off());
    if settings.logs {
        status::status().to_string().lines().for_each(|line| notice(format_args!("{line}")));
    }
}
