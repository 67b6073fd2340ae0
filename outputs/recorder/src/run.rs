//! A run: the processes that one setting of `GPU_RANGE_TRACE` reaches. They keep each other's
//! traces, and replace those of earlier runs.

use crate::process;
use gpu_range_core::sys::{Once, env, process::is_forked};
use std::{
    ffi::OsStr,
    fs, iter,
    path::{self, Path, PathBuf},
    time::SystemTime,
};

const SETTING: &str = "GPU_RANGE_TRACE";
/// How a run's first process with a recorder tells its children: `ID OWNER PATH`.
const INHERITED: &str = "GPU_RANGE_RUN";

pub(crate) struct Run {
    /// `GPU_RANGE_TRACE`, as it was typed.
    pub(crate) setting: &'static OsStr,
    /// The same, from the folder in which the run began.
    pub(crate) pattern: PathBuf,
    pub(crate) id: String,
    /// Who started this rank, and its number. Ranks may have no ancestor with the variable.
    pub(crate) rank: Option<(String, u32)>,
    /// Whether an ancestor has a recorder too, and so the first right to the plain name.
    pub(crate) is_child: bool,
    /// When this process joined.
    pub(crate) since: SystemTime,
}

impl Run {
    /// If `GPU_RANGE_TRACE` asks for a trace. The first call fixes the folder, so it should come
    /// before the program can change that.
    pub(crate) fn get() -> Option<&'static Self> {
        static RUN: Once<Run> = Once::new();
        if env::switch(SETTING) != Some(true) || env::is_privileged() {
            return None;
        }
        let is_current =
            |run: &&Run| env::test(SETTING, |now| now == run.setting.as_encoded_bytes());
        RUN.get().filter(is_current).or_else(|| {
            let run = Box::leak(Box::new(Self::join(Box::leak(env::get(SETTING)?.into()))));
            RUN.set_static(run);
            Some(run)
        })
    }

    fn join(setting: &'static OsStr) -> Self {
        let (id, is_child, pattern) = inherited(setting).unwrap_or_else(|| discover(setting));
        let rank = process::rank().and_then(|rank| Some((launcher()?, rank)));
        Self { setting, pattern, id, rank, is_child, since: SystemTime::now() }
    }

    /// Tells the children to come. Changing the environment is safe only with no other thread.
    #[cfg(target_os = "linux")]
    pub(crate) fn pass_on(&self) {
        if !self.is_child && Stat::of(std::process::id()).is_some_and(|own| own.threads == 1) {
            let mut value =
                std::ffi::OsString::from(format!("{} {} ", self.id, std::process::id()));
            value.push(&self.pattern);
            // SAFETY: this is the only thread.
            unsafe { std::env::set_var(INHERITED, value) };
        }
    }
}

fn inherited(setting: &OsStr) -> Option<(String, bool, PathBuf)> {
    let value = env::get(INHERITED)?;
    let mut parts = value.as_encoded_bytes().splitn(3, |byte| *byte == b' ');
    let mut word = || str::from_utf8(parts.next()?).ok();
    let (id, owner) = (word()?.to_owned(), word()?.parse::<u32>().ok()?);
    // SAFETY: an `OsStr` may be split after an ASCII character.
    let pattern = Path::new(unsafe { OsStr::from_encoded_bytes_unchecked(parts.next()?) });
    let is_same_setting = pattern.ends_with(without_dots(Path::new(setting)));
    is_same_setting.then(|| (id, owner != std::process::id(), pattern.into()))
}

fn without_dots(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != path::Component::CurDir).collect()
}

/// The run began with the oldest ancestor that has the same setting. Only Linux can tell.
fn discover(setting: &OsStr) -> (String, bool, PathBuf) {
    let own = std::process::id();
    let variable = [b"GPU_RANGE_TRACE=", setting.as_encoded_bytes()].concat();
    let has_setting = |process: &Stat| {
        let environment = fs::read(format!("/proc/{}/environ", process.id)).unwrap_or_default();
        environment.split(|byte| *byte == 0).any(|entry| entry == variable)
    };
    // A variable that a process set for itself does not show, in it or in its forks.
    let shares_memory = 1 + usize::from(is_forked());
    let first = iter::successors(Stat::of(own), |process| Stat::of(process.parent))
        .enumerate()
        .filter(|(age, process)| *age < shares_memory && process.id != 1 || has_setting(process))
        .last()
        .map(|(_, process)| process);
    let folder = first
        .as_ref()
        .and_then(|first| fs::read_link(format!("/proc/{}/cwd", first.id)).ok())
        .or_else(|| std::env::current_dir().ok());
    let id = first.map_or_else(
        || format!("{own}-{}", SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos()),
        |first| first.name(),
    );
    (id, false, folder.unwrap_or_default().join(without_dots(Path::new(setting))))
}

/// Slurm's step, which spans hosts, or else the parent.
fn launcher() -> Option<String> {
    let number = |name| env::text(name)?.parse::<u64>().ok();
    let step = number("SLURM_JOB_ID").zip(number("SLURM_STEP_ID"));
    step.map(|(job, step)| format!("{job}.{step}"))
        .or_else(|| Some(Stat::of(Stat::of(std::process::id())?.parent)?.name()))
}

/// From `/proc/ID/stat`.
struct Stat {
    id: u32,
    parent: u32,
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    threads: u64,
    started: u64,
}

impl Stat {
    fn of(id: u32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
        // The program's name comes before these, and may hold anything.
        let fields = str::from_utf8(stat.rsplit(|byte| *byte == b')').next()?).ok()?;
        let field = |index| fields.split_ascii_whitespace().nth(index)?.parse::<u64>().ok();
        Some(Self { id, parent: field(1)? as u32, threads: field(17)?, started: field(19)? })
    }

    /// Unlike an id, it is not used again.
    fn name(&self) -> String {
        format!("{}-{}", self.id, self.started)
    }
}
