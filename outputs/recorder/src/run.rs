//! A run: a program that has the recorder, and the processes that it starts.

use crate::process::{self, Stat};
use gpu_range_core::sys::{Once, env};
use std::{
    ffi::{OsStr, OsString},
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

const SETTING: &str = "GPU_RANGE_TRACE";
/// How a run's first process tells its children: `RUN PROCESS SETTING in FOLDER`.
const INHERITED: &str = "GPU_RANGE_RUN";

#[derive(Clone)]
pub(crate) struct Run {
    /// `GPU_RANGE_TRACE`, as it was typed.
    pub(crate) setting: OsString,
    /// The folder in which the run began.
    pub(crate) folder: PathBuf,
    pub(crate) first_process: u32,
    pub(crate) owner: Owner,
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
            let setting = env::get(SETTING)?;
            let run = Self::inherit(&setting).unwrap_or_else(|| Self::begin(&setting));
            let run = Box::leak(Box::new(run));
            RUN.set_static(run);
            Some(run)
        })
    }

    fn inherit(setting: &OsStr) -> Option<Self> {
        let value = env::get(INHERITED)?;
        let mut parts = value.as_encoded_bytes().splitn(3, |byte| *byte == b' ');
        let mut word = || str::from_utf8(parts.next()?).ok();
        let (run, first_process) = (plain(word()?), word()?.parse().ok()?);
        let folder =
            parts.next()?.strip_prefix(setting.as_encoded_bytes())?.strip_prefix(b" in ")?;
        // SAFETY: an `OsStr` may be split after an ASCII character.
        let folder = unsafe { OsStr::from_encoded_bytes_unchecked(folder) }.into();
        Some(Self { setting: setting.into(), folder, first_process, owner: Owner::in_run(run) })
    }

    fn begin(setting: &OsStr) -> Self {
        let (mut owner, mut first_process) = (Owner::of_this_process(), std::process::id());
        let (folder, own) = (std::env::current_dir().unwrap_or_default(), Stat::own());
        let may_pass_on = cfg!(windows) || own.as_ref().is_some_and(|own| own.threads == 1);
        // A parent that could not pass its run on has written it in the file.
        if let Some(parent) = own.as_ref().and_then(Stat::parent)
            && let Some((Owner { run, .. }, _)) = Owner::of_trace(setting.as_ref())
            && run.split('.').next() == Some(&parent.name())
        {
            (owner.run, first_process) = (run, parent.id);
        } else if may_pass_on && own.is_some_and(|own| !own.is_forked) {
            // Two containers may start a process with the same id in the same tick.
            owner.run += &format!(".{}", nanoseconds());
        }
        if may_pass_on {
            let mut value = OsString::from(format!("{} {first_process} ", owner.run));
            value.extend([setting, " in ".as_ref(), folder.as_os_str()]);
            // SAFETY: this is the only thread, or Windows, which guards the environment.
            unsafe { std::env::set_var(INHERITED, value) };
        }
        Self { setting: setting.into(), folder, first_process, owner }
    }
}

/// Whose a trace is, as its header says.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Owner {
    pub(crate) run: String,
    /// Who started this rank. The ranks of one launcher belong together, each with its own `run`.
    launcher: Option<String>,
    pub(crate) rank: Option<u32>,
}

impl Owner {
    /// Copies of this crate in a process agree on it, as do forks of one that has not loaded it.
    pub(crate) fn of_this_process() -> Self {
        let first =
            Stat::own().and_then(|own| if own.is_forked { own.parent() } else { Some(own) });
        let unique = || format!("{}.{}", std::process::id(), nanoseconds());
        Self::in_run(first.map_or_else(unique, |first| first.name()))
    }

    fn in_run(run: String) -> Self {
        let rank = process::rank();
        Self {
            run,
            launcher: rank.and_then(|_| process::launcher()).map(|name| plain(&name)),
            rank,
        }
    }

    /// Its members of a trace's header, each with a comma after it.
    pub(crate) fn members(&self) -> String {
        let launcher = self.launcher.iter().map(|name| format!(r#""launcher":"{name}","#));
        let rank = self.rank.map(|rank| format!(r#""rank":{rank},"#));
        format!(r#""run":"{}","#, self.run) + &launcher.chain(rank).collect::<String>()
    }

    /// That of the trace at `path`, and whether anything follows its header.
    pub(crate) fn of_trace(path: &Path) -> Option<(Self, bool)> {
        let mut start = Vec::new();
        path.is_file().then(|| File::open(path))?.ok()?.take(4096).read_to_end(&mut start).ok()?;
        let start = String::from_utf8_lossy(&start);
        let header = start.split_once("[\n")?.1.lines().next()?;
        Some((Self::parse(header)?, header.ends_with("}},")))
    }

    fn parse(header: &str) -> Option<Self> {
        let member = |name| {
            let (value, _) = header.split_once(&format!(r#""{name}":"#))?.1.split_once(',')?;
            Some(plain(value.trim_matches('"')))
        };
        let rank = member("rank").and_then(|rank| rank.parse().ok());
        Some(Self { run: member("run")?, launcher: member("launcher"), rank })
    }
}

/// A short name that needs no escapes.
fn plain(name: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() || c == '.' { c } else { '-' };
    name.chars().take(256).map(plain).collect()
}

fn nanoseconds() -> u128 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos()
}

#[cfg(test)]
mod tests {
    use super::{Owner, plain};
    use proptest::{option, prelude::*, test_runner::RngSeed};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(14), ..Default::default() })]

        #[test]
        fn a_header_gives_its_owner_back(run in ".*", launcher in option::of(".*"), rank: Option<u32>) {
            let owner = Owner { run: plain(&run), launcher: launcher.as_deref().map(plain), rank };
            let header = format!(r#"{{{}"host":"\"rank\":9,"}}"#, owner.members());
            serde_json::from_str::<serde_json::Value>(&header)?;
            prop_assert_eq!(Owner::parse(&header), Some(owner));
        }
    }
}
