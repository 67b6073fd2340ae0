//! What a trace says of its process.

use gpu_range_core::sys::env;

/// A variable's text. Core's own readers keep their copy for good, and each recording reads these.
pub(crate) fn variable(name: &std::ffi::CStr) -> Option<String> {
    let mut text = None;
    env::test(name, |value| {
        !text.insert(String::from_utf8_lossy(value.trim_ascii()).into_owned()).is_empty()
    })
    .then_some(text)?
}

/// `GPU_RANGE_PROCESS`, or else the program's name with its rank.
pub(crate) fn name() -> String {
    variable(c"GPU_RANGE_PROCESS").unwrap_or_else(|| {
        let program = std::env::current_exe().unwrap_or_default();
        let program = program.file_name().unwrap_or_default().to_string_lossy();
        rank().map_or_else(|| program.to_string(), |rank| format!("{program} rank {rank}"))
    })
}

/// The innermost launcher's: torchrun and MPI both run under Slurm.
pub(crate) fn rank() -> Option<u32> {
    [c"RANK", c"OMPI_COMM_WORLD_RANK", c"PMIX_RANK", c"PMI_RANK", c"SLURM_PROCID"]
        .into_iter()
        .find_map(|name| variable(name)?.parse().ok())
}

#[cfg(unix)]
pub(crate) fn host() -> String {
    let mut name = [0_u8; 256];
    // SAFETY: the buffer is longer than the length given, so it ends in a NUL.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
    std::ffi::CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned()
}

#[cfg(not(unix))]
pub(crate) fn host() -> String {
    variable(c"COMPUTERNAME").unwrap_or_default()
}
