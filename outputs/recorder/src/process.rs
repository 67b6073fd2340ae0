//! What a trace says of its process.

use gpu_range_core::sys::env;

/// `GPU_RANGE_PROCESS`, or else the program's name with its rank.
pub(crate) fn name() -> String {
    env::text("GPU_RANGE_PROCESS").unwrap_or_else(|| {
        let program = std::env::current_exe().unwrap_or_default();
        let program = program.file_name().unwrap_or_default().to_string_lossy();
        rank().map_or_else(|| program.to_string(), |rank| format!("{program} rank {rank}"))
    })
}

/// The innermost launcher's: torchrun and MPI both run under Slurm.
pub(crate) fn rank() -> Option<u32> {
    ["RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"]
        .into_iter()
        .find_map(|name| env::text(name)?.parse().ok())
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
    env::text("COMPUTERNAME").unwrap_or_default()
}
