//! Picks the file for a trace. docs/recorder.md has the rules, under "Many processes".

use super::{
    descriptor::{self, Lock},
    gzip,
};
use crate::run::{Owner, Run};
use std::{
    env,
    fs::{self, File, OpenOptions},
    io::{
        self,
        ErrorKind::{AlreadyExists, NotFound},
    },
    path::{self, Path, PathBuf},
    process,
};

/// What was asked for.
#[derive(Clone, PartialEq)]
pub(crate) struct Destination {
    /// As it was typed, with `%p` for the process id.
    name: PathBuf,
    /// Where a relative name starts.
    folder: PathBuf,
    /// The process that may have the name itself. Those that it starts may not.
    first_process: u32,
    pub(crate) owner: Owner,
    /// Or else from code.
    pub(crate) is_from_variable: bool,
}

pub(super) enum Claim {
    /// Nothing was there.
    Created(File),
    /// It holds an earlier run.
    Replaced(File),
    /// A pipe, a device or a log, which is only added to.
    Stream(File),
}

impl Destination {
    pub(crate) fn of_run(run: &Run) -> Self {
        let Run { setting, folder, first_process, owner } = run.clone();
        Self { name: setting.into(), folder, first_process, owner, is_from_variable: true }
    }

    pub(crate) fn at(path: &Path) -> Self {
        Self {
            name: path.into(),
            folder: env::current_dir().unwrap_or_default(),
            first_process: process::id(),
            owner: Owner::of_this_process(),
            is_from_variable: false,
        }
    }

    /// One of its paths as it was typed, if that leads to it from the current folder.
    pub(crate) fn shown(&self, path: &Path) -> PathBuf {
        let folder = env::current_dir().ok().filter(|_| self.name.is_relative());
        folder.and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path).into()
    }

    pub(super) fn cannot_write(&self, path: &Path, error: &io::Error) -> io::Error {
        let message = format!("cannot write the trace to {}: {error}", self.shown(path).display());
        io::Error::new(error.kind(), message)
    }

    /// The absolute path that the name stands for in this process.
    pub(super) fn path(&self) -> PathBuf {
        let name = self.name.to_str().map(|name| name.replace("%p", &process::id().to_string()));
        let path = self.folder.join(name.map_or(self.name.clone(), PathBuf::from));
        path::absolute(&path).unwrap_or(path)
    }

    pub(crate) fn is_first_process(&self) -> bool {
        self.first_process == process::id()
    }

    fn has_process_id(&self) -> bool {
        self.name.to_str().is_some_and(|name| name.contains("%p"))
    }

    fn is_folder(&self) -> bool {
        self.name.to_string_lossy().ends_with(path::is_separator) || self.path().is_dir()
    }

    /// Whether the name is that of one file, which this process may replace.
    pub(crate) fn is_replaceable(&self) -> bool {
        self.is_first_process()
            && !self.has_process_id()
            && !self.is_folder()
            && !is_stream(&self.path())
    }

    pub(super) fn claim(&self) -> io::Result<(PathBuf, Claim)> {
        let path = self.path();
        if self.is_folder() {
            fs::create_dir_all(&path)?;
            return create_numbered(&path.join("trace.json"));
        }
        if is_stream(&path) {
            let open = || OpenOptions::new().append(true).open(&path);
            let stream = descriptor::standard_stream(&path).map_or_else(open, Ok)?;
            return Ok((path, Claim::Stream(stream)));
        }
        if !self.is_first_process() && !self.has_process_id() {
            return create_numbered(&path);
        }
        match create(&path)? {
            Some(claim) => Ok((path, claim)),
            // Containers have equal process ids.
            None if self.has_process_id() && self.is_from_variable => create_numbered(&path),
            None => self.take_over(path),
        }
    }

    /// Replaces the file at `path` if that is known to hold an earlier run.
    fn take_over(&self, path: PathBuf) -> io::Result<(PathBuf, Claim)> {
        let lock = match Lock::open(&path, OpenOptions::new().create(path.is_symlink())) {
            // Another process has just moved it, to take the name.
            Err(error) if error.kind() == NotFound => Lock::Busy,
            lock => lock?,
        };
        let (owner, has_recorded) = Owner::of_trace(&path).unzip();
        let is_same_run = self.is_from_variable
            && has_recorded == Some(true)
            && owner.as_ref().is_some_and(|owner| owner.run == self.owner.run);
        let ranks = self.owner.rank.zip(owner.and_then(|owner| owner.rank));
        match (lock, ranks.filter(|(own, other)| own != other)) {
            _ if is_same_run => create_numbered(&path),
            (Lock::Busy, _) | (_, Some((1.., _))) => create_numbered(&path),
            (Lock::Taken(file), None) => Ok((path, Claim::Replaced(file))),
            // With no locks, its process may still be writing. Another rank may be of this run or
            // of an earlier one, so rank 0, which every run has, sees that the name is not stale.
            (lock, _) => {
                drop(lock);
                let (aside, _) = create_numbered(&path)?;
                if fs::rename(&path, &aside).is_err() {
                    fs::remove_file(aside)?;
                }
                create(&path)?.map_or_else(|| create_numbered(&path), |new| Ok((path.clone(), new)))
            }
        }
    }
}

/// A new file, unless one is there. This needs no lock to be the caller's alone.
fn create(path: &Path) -> io::Result<Option<Claim>> {
    match Lock::open(path, OpenOptions::new().create_new(true)) {
        Ok(Lock::Taken(file) | Lock::Unsupported(file)) => Ok(Some(Claim::Created(file))),
        Err(error) if error.kind() != AlreadyExists => Err(error),
        _ => Ok(None),
    }
}

/// The first free one of `trace.PID.json`, `trace.PID.2.json` and so on.
fn create_numbered(path: &Path) -> io::Result<(PathBuf, Claim)> {
    let (mut number, mut attempt) = (process::id().to_string(), 1);
    loop {
        let path = numbered(path, &number);
        if let Some(claim) = create(&path)? {
            return Ok((path, claim));
        }
        attempt += 1;
        number = format!("{}.{attempt}", process::id());
    }
}

/// Puts the number before the extension, or before both of `.json.gz`.
fn numbered(path: &Path, number: &str) -> PathBuf {
    let stem = path.with_extension("");
    let inner = stem.extension().filter(|_| gzip::is_named(path));
    let mut name = inner.map_or(stem.clone(), |_| stem.with_extension("")).into_os_string();
    for part in [Some(number.as_ref()), inner, path.extension()].into_iter().flatten() {
        name.extend([".".as_ref(), part]);
    }
    name.into()
}

/// What must not be emptied: anything but a plain file, and a file reached by a descriptor.
fn is_stream(path: &Path) -> bool {
    let is_descriptor = path.parent().is_some_and(|folder| folder.ends_with("fd"))
        && (path.starts_with("/dev") || path.starts_with("/proc"));
    is_descriptor
        || fs::metadata(path).is_ok_and(|found| !found.is_file())
        || descriptor::standard_stream(path).is_some()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_number_goes_before_the_whole_suffix() {
        for (name, expected) in [
            ("a.b/t", "a.b/t.7"),
            ("t.json", "t.7.json"),
            ("v1.2.json", "v1.2.7.json"),
            ("t.gz", "t.7.gz"),
            ("v1.2.JSON.Gz", "v1.2.7.JSON.Gz"),
        ] {
            assert_eq!(super::numbered(name.as_ref(), "7").to_str(), Some(expected));
        }
    }
}
