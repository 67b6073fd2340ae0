//! What a trace says of its process.

use gpu_range_core::sys::{Once, env};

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

/// What started this rank: Slurm's step, MPI's job or torch's rendezvous, which span hosts and
/// wrappers, or else the parent.
pub(crate) fn launcher() -> Option<String> {
    let pair = |first, second| Some(format!("{}.{}", env::text(first)?, env::text(second)?));
    pair("SLURM_JOB_ID", "SLURM_STEP_ID")
        .or_else(|| env::text("PMIX_NAMESPACE"))
        .or_else(|| pair("MASTER_ADDR", "MASTER_PORT"))
        .or_else(|| Some(Stat::own()?.parent()?.name()))
}

/// The name that C or Python code has given the calling thread. Others have their process's.
pub(crate) fn thread_name() -> Option<String> {
    static OF_PROCESS: Once<Option<Vec<u8>>> = Once::new();
    let of_process = OF_PROCESS.get_or_make(|| from_proc("self/comm"))?.as_ref()?;
    #[cfg_attr(not(target_os = "linux"), allow(unused_mut))]
    let mut name = [0_u8; 16];
    #[cfg(target_os = "linux")]
    // SAFETY: the call writes 16 bytes at most.
    unsafe {
        libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr());
    }
    let name = std::ffi::CStr::from_bytes_until_nul(&name).ok()?;
    (name.to_bytes() != of_process.trim_ascii_end()).then(|| name.to_string_lossy().into_owned())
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

/// Elsewhere the folder may be another system's, as under Wine.
fn from_proc(path: &str) -> Option<Vec<u8>> {
    cfg!(target_os = "linux").then(|| std::fs::read(format!("/proc/{path}")).ok())?
}

/// From `/proc/ID/stat`, which only Linux has.
pub(crate) struct Stat {
    pub(crate) id: u32,
    parent: u32,
    /// It was forked and has not called `exec`, even if that was before any hook was in place.
    pub(crate) is_forked: bool,
    pub(crate) threads: u64,
    started: u64,
}

impl Stat {
    pub(crate) fn own() -> Option<Self> {
        Self::parse(&from_proc("self/stat")?)
    }

    pub(crate) fn parent(&self) -> Option<Self> {
        Self::parse(&from_proc(&format!("{}/stat", self.parent))?)
    }

    fn parse(stat: &[u8]) -> Option<Self> {
        const FORKED_WITHOUT_EXEC: u64 = 0x40;
        let stat = String::from_utf8_lossy(stat);
        // The program's name stands between these, and may hold anything.
        let (id, fields) = (stat.split_once(' ')?.0, stat.rsplit_once(')')?.1);
        let field = |index| fields.split_ascii_whitespace().nth(index)?.parse::<u64>().ok();
        Some(Self {
            id: id.parse().ok()?,
            parent: field(1)? as u32,
            is_forked: field(6)? & FORKED_WITHOUT_EXEC != 0,
            threads: field(17)?,
            started: field(19)?,
        })
    }

    /// Unlike an id, it is not used again.
    pub(crate) fn name(&self) -> String {
        format!("{}-{}", self.id, self.started)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(14), ..Default::default() })]

        #[test]
        fn a_programs_name_moves_no_field(name in prop::collection::vec(prop::sample::select(&b"() 1\n\xff"[..]), 0..16)) {
            let fields = b") S 3 7 7 0 -1 4194368 1 0 0 0 0 0 0 0 20 0 5 0 1234 99\n";
            let stat = super::Stat::parse(&[b"7 (", &name[..], fields].concat()).unwrap();
            prop_assert_eq!((&*stat.name(), stat.parent, stat.is_forked, stat.threads), ("7-1234", 3, true, 5));
        }
    }
}
