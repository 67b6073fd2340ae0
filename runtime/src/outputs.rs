//! The outputs of this build.

use gpu_range_core::{Attachment, Plug, gate, startup, sys::env};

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
const ITT: Option<&Plug> = Some(&gpu_range_itt::PLUG);
#[cfg(not(all(
    feature = "itt",
    any(
        target_os = "linux",
        target_os = "macos",
        target_os = "windows",
        target_os = "freebsd",
        target_os = "openbsd"
    )
)))]
const ITT: Option<&Plug> = None;

macro_rules! with_feature {
    ($feature:literal, $value:expr) => {{
        #[cfg(feature = $feature)]
        let value = Some($value);
        #[cfg(not(feature = $feature))]
        let value = None;
        value
    }};
}

const ROCTX: Option<&Plug> = with_feature!("roctx", &gpu_range_roctx::PLUG);
const NVTX: Option<&Plug> = with_feature!("nvtx", &gpu_range_nvtx::PLUG);
const RECORDER: Option<&Plug> = with_feature!("recorder", &gpu_range_recorder::PLUG);

/// Those that start-up looks for. A later one is pushed later and popped sooner, so its times
/// leave out the cost of those before it.
pub(crate) static LISTED: &[Option<&Plug>] =
    &[with_feature!("nvtx", &gpu_range_nvtx::HINTS), ROCTX, ITT, NVTX, RECORDER];

/// Links what the outputs need only for sites with values.
pub(crate) fn link_values() {
    #[cfg(feature = "nvtx")]
    gpu_range_nvtx::link_values();
}

/// Whether `GPU_RANGE_TRACE` asks for what this build lacks.
pub(crate) fn misses_recorder() -> bool {
    RECORDER.is_none() && env::switch(c"GPU_RANGE_TRACE") == Some(true)
}

/// Of NVTX, ROCTx, ITT and the recorder.
pub(crate) fn attachments() -> [Attachment; 4] {
    #[inline(never)]
    fn of(plug: Option<&Plug>, needs: &str) -> Attachment {
        match plug {
            _ if cfg!(feature = "off") => Err("built with the feature `off`".to_owned()),
            _ if !gate::COMPILED_IN => Err("this platform has no profiler".to_owned()),
            Some(plug) => startup::attachment(plug),
            None => Err(format!("it needs the feature {needs}")),
        }
    }
    let recorder = with_feature!("recorder", gpu_range_recorder::status());
    [
        of(NVTX, "`nvtx`"),
        of(ROCTX, "`roctx`"),
        of(ITT, "`itt`, on a platform that Intel supports"),
        recorder.unwrap_or_else(|| of(None, "`recorder`")),
    ]
}
