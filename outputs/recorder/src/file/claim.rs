//! Picks a file for the trace, and never one that holds another trace of the same run.

use super::descriptor::{Descriptor, standard_stream};
use crate::run::Run;
use std::{
    ffi::OsString,
    fs::{self, File, OpenOptions},
    io::{self, Read, Write},
    path::{self, Path, PathBuf},
    time::{Duration, SystemTime},
};

/// What was asked for.
#[derive(Clone)]
pub(crate) struct Destination {
    /// Absolute, with `%p` for the process id.
    pattern: PathBuf,
    was_relative: bool,
    /// Unless the recording was started from code.
    pub(crate) run: Option<&'static Run>,
}

pub(super) enum Claim {
    /// An empty file, and a lock on it that children inherit, so that it outlasts their parent.
    File(Descriptor, Option<Descriptor>),
    /// A pipe, a device or a log, which is only added to.
    Stream(Descriptor),
}

impl Destination {
    pub(crate) fn of_run(run: &'static Run) -> Self {
        let was_relative = Path::new(&run.setting).is_relative();
        Self { pattern: run.pattern.clone(), was_relative, run: Some(run) }
    }

    pub(crate) fn at(path: &Path) -> Self {
        let pattern = path::absolute(path).unwrap_or_else(|_| path.into());
        Self { pattern, was_relative: path.is_relative(), run: None }
    }

    /// One of its paths as it was typed, if that leads to it from the current folder.
    pub(crate) fn shown(&self, path: &Path) -> PathBuf {
        let folder = std::env::current_dir().ok().filter(|_| self.was_relative);
        match folder.and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path) {
            path if path.as_os_str().is_empty() => ".".into(),
            path => path.into(),
        }
    }

    pub(crate) fn cannot_write(&self, path: &Path, error: &io::Error) -> io::Error {
        let message = format!("cannot write the trace to {}: {error}", self.shown(path).display());
        io::Error::new(error.kind(), message)
    }

    /// The first free one of `trace.json`, `trace.PID.json`, `trace.PID.2.json` and so on.
    /// `has_parent` says that the plain name is another process's.
    pub(super) fn claim(&self, has_parent: bool) -> io::Result<(PathBuf, Claim)> {
        let process = std::process::id().to_string();
        let own_name = self.pattern.to_str().filter(|text| text.contains("%p"));
        let plain = own_name.map_or(self.pattern.clone(), |t| t.replace("%p", &process).into());
        if let Some(stream) = stream(&plain) {
            let stream = stream.and_then(|stream| Descriptor::new(&stream, &plain));
            let stream = stream.map_err(|error| self.cannot_write(&plain, &error))?;
            return Ok((plain, Claim::Stream(stream)));
        }
        let is_child = has_parent || self.run.is_some_and(|run| run.is_child);
        let leaves_plain_name = is_child && own_name.is_none();
        if leaves_plain_name && !has_parent {
            self.clear_earlier_run(&plain);
        }
        let mut attempt = u64::from(leaves_plain_name);
        loop {
            let path = match attempt {
                0 => plain.clone(),
                1 => beside(&plain, &process),
                _ => beside(&plain, &format!("{process}.{attempt}")),
            };
            match self.take(&path).map_err(|error| self.cannot_write(&path, &error))? {
                Some(claim) => return Ok((path, claim)),
                None => attempt += 1,
            }
        }
    }

    /// The parent may never record, and an old trace under its name would pass for a new one.
    fn clear_earlier_run(&self, path: &Path) {
        let is_stale = File::open(path)
            .is_ok_and(|file| start_of(&file).starts_with("[\n{\"pid\":") && !self.must_keep(path));
        if is_stale && let Ok(Some(Claim::File(mut file, _lock))) = self.take(path) {
            _ = file.with(|mut file| file.write_all(b"[]\n"));
        }
    }

    fn take(&self, path: &Path) -> io::Result<Option<Claim>> {
        let Some((file, lock)) = open_locked(path)?.filter(|_| !self.must_keep(path)) else {
            return Ok(None);
        };
        file.set_len(0)?;
        Ok(Some(Claim::File(Descriptor::new(&file, path)?, lock)))
    }

    /// Whether the file holds a trace of this run, of another rank, or of a process that
    /// wrote while this one was running.
    fn must_keep(&self, path: &Path) -> bool {
        let (Some(run), Ok(file)) = (self.run, File::open(path)) else { return false };
        let start = start_of(&file);
        let is_other_rank = run.rank.as_ref().is_some_and(|(launcher, rank)| {
            start.contains(&launcher_member(launcher)) && !start.contains(&rank_member(*rank))
        });
        // A time far in the future comes from another clock, and says nothing.
        let lifetime = run.since..SystemTime::now() + Duration::from_secs(1);
        let written = file.metadata().and_then(|file| file.modified());
        let overlapped = start.contains("\"run\":") && written.is_ok_and(|t| lifetime.contains(&t));
        start.contains(&run_member(run)) || is_other_rank || overlapped
    }
}

/// The members of a trace's header by which later processes know whose it is.
pub(crate) fn owner_members(run: &Run) -> String {
    let rank = run.rank.iter().map(|(by, rank)| launcher_member(by) + &rank_member(*rank));
    run_member(run) + &rank.collect::<String>()
}

fn run_member(run: &Run) -> String {
    format!("\"run\":\"{}\",", run.id.replace(|c: char| !c.is_ascii_digit(), "-"))
}

fn launcher_member(launcher: &str) -> String {
    format!("\"launcher\":\"{launcher}\",")
}

fn rank_member(rank: u32) -> String {
    format!("\"rank\":{rank},")
}

/// The opening bracket and the header's line.
fn start_of(file: &File) -> String {
    let mut start = Vec::new();
    _ = file.take(1024).read_to_end(&mut start);
    String::from_utf8_lossy(&start).split_inclusive('\n').take(2).collect()
}

fn beside(path: &Path, mark: &str) -> PathBuf {
    let mut extension = OsString::from(mark);
    path.extension().into_iter().for_each(|last| extension.extend([".".as_ref(), last]));
    path.with_extension(extension)
}

/// Opens what must not be emptied: anything but a plain file, and a file reached by a descriptor.
fn stream(path: &Path) -> Option<io::Result<File>> {
    let is_descriptor = path.parent().is_some_and(|folder| folder.ends_with("fd"))
        && (path.starts_with("/dev") || path.starts_with("/proc"));
    let is_stream = is_descriptor || fs::metadata(path).is_ok_and(|found| !found.is_file());
    let open = || OpenOptions::new().append(true).open(path);
    standard_stream(path).map(Ok).or_else(|| is_stream.then(open))
}

fn options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).write(true).create(true).truncate(false);
    options
}

/// The file and its lock, unless another recorder holds that.
#[cfg(unix)]
fn open_locked(path: &Path) -> io::Result<Option<(File, Option<Descriptor>)>> {
    use std::os::fd::AsRawFd;
    let file = options().open(path)?;
    // Read-only, so that a child cannot write through it. NFS cannot lock that exclusively.
    for lock in [File::open(path), file.try_clone()].into_iter().flatten() {
        // SAFETY: the descriptor is open.
        if unsafe { libc::flock(lock.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) } == 0 {
            return Ok(Some((file, Some(Descriptor::inherited(&lock, path)?))));
        }
        if io::Error::last_os_error().kind() == io::ErrorKind::WouldBlock {
            return Ok(None);
        }
    }
    Ok(Some((file, None)))
}

#[cfg(windows)]
fn open_locked(path: &Path) -> io::Result<Option<(File, Option<Descriptor>)>> {
    use std::os::windows::fs::OpenOptionsExt;
    const SHARE_READ: u32 = 1;
    const SHARING_VIOLATION: i32 = 32;
    match options().share_mode(SHARE_READ).open(path) {
        Err(error) if error.raw_os_error() == Some(SHARING_VIOLATION) => Ok(None),
        file => Ok(Some((file?, None))),
    }
}

#[cfg(not(any(unix, windows)))]
fn open_locked(path: &Path) -> io::Result<Option<(File, Option<Descriptor>)>> {
    Ok(Some((options().open(path)?, None)))
}
