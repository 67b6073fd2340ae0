//! The outputs of this build.

use gpu_range_core::{Attachment, Plug, gate, startup, sys::env};

static ITT: Option<&Plug> = {
    let _plug: Option<&Plug> = None;
    #[cfg(all(
        feature = "itt",
        any(
            target_os = "linux",
            target_os = "macos",
            target_os = "windows",
            target_os = "freebsd",
            target_os = "openbsd"
        )
    ))]
    let _plug = Some(&gpu_range_itt::PLUG);
    _plug
};

macro_rules! with_feature {
    ($feature:literal, $value:expr) => {{
        #[cfg(feature = $feature)]
        let value = Some($value);
        #[cfg(not(feature = $feature))]
        let value = None;
        value
    }};
}

static ROCTX: Option<&Plug> = with_feature!("roctx", &gpu_range_roctx::PLUG);
static NVTX: Option<&Plug> = with_feature!("nvtx", &gpu_range_nvtx::PLUG);
static RECORDER: Option<&Plug> = with_feature!("recorder", &gpu_range_recorder::PLUG);

/// Those that start-up looks for. A later one is pushed later and popped sooner, so its times
/// leave out the cost of those before it.
pub(crate) static LISTED: &[Option<&Plug>] =
    &[with_feature!("nvtx", &gpu_range_nvtx::HINTS), ROCTX, ITT, NVTX, RECORDER];

/// Whether `GPU_RANGE_TRACE` asks for what this build lacks.
pub(crate) fn misses_recorder() -> bool {
    RECORDER.is_none() && env::switch("GPU_RANGE_TRACE") == Some(true)
}

/// Of NVTX, ROCTx, ITT and the recorder.
pub(crate) fn states() -> [Attachment; 4] {
    fn of(plug: Option<&Plug>, why_not: &'static str) -> Attachment {
        match plug {
            _ if cfg!(feature = "off") => Err("built with the feature `off`".into()),
            _ if !gate::COMPILED_IN => Err("this platform has no profiler".into()),
            Some(plug) => startup::attachment(plug),
            None => Err(why_not.into()),
        }
    }
    [
        of(NVTX, "it needs the feature `nvtx`"),
        of(ROCTX, "it needs the feature `roctx`"),
        of(ITT, "it needs the feature `itt`, on a platform that Intel supports"),
        with_feature!("recorder", gpu_range_recorder::status())
            .unwrap_or_else(|| of(None, "it needs the feature `recorder`")),
    ]
}
