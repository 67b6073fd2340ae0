//! Opens the trace file, and never one that a parent process is writing or has written.

use std::{
    ffi::OsString,
    fs::{File, OpenOptions},
    io,
    path::{Path, PathBuf},
};

pub(crate) struct TraceFile {
    pub(crate) file: File,
    pub(crate) path: PathBuf,
    /// Children inherit this lock, so it outlasts a parent that exits first.
    pub(crate) claim: Option<File>,
}

pub(crate) fn create(pattern: &Path) -> io::Result<TraceFile> {
    let process = std::process::id().to_string();
    let path: PathBuf =
        pattern.to_str().map_or_else(|| pattern.into(), |text| text.replace("%p", &process).into());
    let beside = |path: &PathBuf| {
        let mut extension = OsString::from(&process);
        path.extension().into_iter().for_each(|last| extension.extend([".".as_ref(), last]));
        path.with_extension(extension)
    };
    for path in [path.clone(), beside(&path)] {
        match claim(&path) {
            Ok(Some((file, claim))) => return Ok(TraceFile { file, path, claim }),
            Ok(None) => {}
            Err(error) => return Err(cannot_write(&path, &error)),
        }
    }
    Err(cannot_write(&path, &io::ErrorKind::ResourceBusy.into()))
}

pub(crate) fn cannot_write(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write the trace to {}: {error}", path.display()))
}

/// The emptied file and its lock, unless another process holds that.
#[cfg(unix)]
fn claim(path: &Path) -> io::Result<Option<(File, Option<File>)>> {
    use std::os::fd::AsRawFd;
    let file = OpenOptions::new().write(true).create(true).truncate(false).open(path)?;
    if !file.metadata()?.is_file() {
        return Ok(Some((file, None)));
    }
    // Read-only, so that a child cannot write through it. NFS cannot lock that exclusively.
    let mut is_held = false;
    let claim = [File::open(path), file.try_clone()].into_iter().flatten().find(|claim| {
        // SAFETY: the descriptor is open.
        let is_locked =
            unsafe { libc::flock(claim.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) } == 0;
        is_held |= !is_locked && io::Error::last_os_error().kind() == io::ErrorKind::WouldBlock;
        is_locked
    });
    match &claim {
        None if is_held => return Ok(None),
        // SAFETY: the descriptor is open. Zero clears its close-on-exec flag.
        Some(claim) => _ = unsafe { libc::fcntl(claim.as_raw_fd(), libc::F_SETFD, 0) },
        None => {}
    }
    file.set_len(0)?;
    Ok(Some((file, claim)))
}

#[cfg(windows)]
fn claim(path: &Path) -> io::Result<Option<(File, Option<File>)>> {
    use std::os::windows::fs::OpenOptionsExt;
    const SHARE_READ: u32 = 1;
    const SHARING_VIOLATION: i32 = 32;
    match OpenOptions::new()
        .write(true)
        .create(true)
        .truncate(true)
        .share_mode(SHARE_READ)
        .open(path)
    {
        Err(error) if error.raw_os_error() == Some(SHARING_VIOLATION) => Ok(None),
        file => Ok(Some((file?, None))),
    }
}

#[cfg(not(any(unix, windows)))]
fn claim(path: &Path) -> io::Result<Option<(File, Option<File>)>> {
    Ok(Some((OpenOptions::new().write(true).create(true).truncate(true).open(path)?, None)))
}
