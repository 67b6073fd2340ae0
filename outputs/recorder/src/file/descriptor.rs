//! An open file that stays safe to write, whatever the program does with descriptors and signals.

use std::{
    fs::{File, OpenOptions},
    io,
    path::Path,
};

/// A file's lock says that a process is writing it, and goes when that process dies.
pub(super) enum Lock {
    Taken(File),
    Busy,
    /// The file system has no locks.
    #[cfg_attr(not(unix), allow(dead_code))]
    Unsupported(File),
}

impl Lock {
    #[cfg(unix)]
    pub(super) fn open(path: &Path, options: &mut OpenOptions) -> io::Result<Self> {
        let file = options.write(true).open(path)?;
        Ok(match unix::flock(&file, libc::LOCK_EX) {
            Ok(()) => Self::Taken(file),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Self::Busy,
            Err(_) => Self::Unsupported(file),
        })
    }

    #[cfg(not(unix))]
    pub(super) fn open(path: &Path, options: &mut OpenOptions) -> io::Result<Self> {
        const SHARING_VIOLATION: i32 = 32;
        // Others may only read it.
        #[cfg(windows)]
        std::os::windows::fs::OpenOptionsExt::share_mode(options, 1);
        match options.write(true).open(path) {
            Err(error) if error.raw_os_error() == Some(SHARING_VIOLATION) => Ok(Self::Busy),
            file => file.map(Self::Taken),
        }
    }
}

#[cfg(not(unix))]
pub(super) use other::*;
#[cfg(unix)]
pub(super) use unix::{Descriptor, standard_stream, write_at};

#[cfg(unix)]
mod unix {
    use std::{
        fs::{self, File, Metadata, OpenOptions},
        io,
        mem::{self, ManuallyDrop},
        os::{
            fd::{AsFd, AsRawFd, FromRawFd},
            unix::fs::{FileExt, MetadataExt, OpenOptionsExt},
        },
        path::{Path, PathBuf},
        ptr,
    };

    fn identity(file: io::Result<Metadata>) -> Option<(u64, u64)> {
        file.ok().map(|file| (file.dev(), file.ino()))
    }

    pub(super) fn flock(file: &File, operation: i32) -> io::Result<()> {
        // SAFETY: the descriptor is open.
        let failed = unsafe { libc::flock(file.as_raw_fd(), operation | libc::LOCK_NB) } != 0;
        if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
    }

    /// New files get the lowest free number, so a high one is not soon used again.
    fn with_high_number(file: File) -> ManuallyDrop<File> {
        // SAFETY: the call makes a descriptor that nothing else owns, or fails.
        let copy = |least: i32| unsafe {
            let number = libc::fcntl(file.as_raw_fd(), libc::F_DUPFD_CLOEXEC, least);
            (number >= 0).then(|| File::from_raw_fd(number))
        };
        ManuallyDrop::new([900, 200, 3].into_iter().find_map(copy).unwrap_or(file))
    }

    /// A copy of stdout or stderr, if that is what `path` leads to. It shares their position.
    pub fn standard_stream(path: &Path) -> Option<File> {
        let wanted = identity(fs::metadata(path))?;
        let (stdout, stderr) = (io::stdout(), io::stderr());
        let copies = [stdout.as_fd(), stderr.as_fd()].map(|stream| stream.try_clone_to_owned());
        let mut files = copies.into_iter().flatten().map(File::from);
        files.find(|file| identity(file.metadata()) == Some(wanted))
    }

    pub fn write_at(file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
        file.write_all_at(bytes, offset)
    }

    /// A daemon closes every descriptor, and its own files then take their numbers. So this is
    /// checked before each use, and opened again if it has gone.
    pub struct Descriptor {
        file: ManuallyDrop<File>,
        identity: Option<(u64, u64)>,
        path: PathBuf,
    }

    impl Descriptor {
        pub fn new(file: File, path: &Path) -> Self {
            let identity = identity(file.metadata());
            Self { file: with_high_number(file), identity, path: path.into() }
        }

        fn is_open(&self) -> bool {
            identity(self.file.metadata()) == self.identity
        }

        /// Where the file is now, unless it has been removed. Only Linux can find one that moved.
        pub fn path(&self) -> Option<PathBuf> {
            let is_here = |path: &PathBuf| identity(fs::metadata(path)) == self.identity;
            let moved = || fs::read_link(format!("/proc/self/fd/{}", self.file.as_raw_fd())).ok();
            Some(self.path.clone()).filter(is_here).or_else(|| moved().filter(is_here))
        }

        /// Forked children share the lock, so closing the file would leave it with them.
        pub fn unlock(&self) {
            _ = self.is_open().then(|| flock(&self.file, libc::LOCK_UN));
        }

        #[cold]
        fn open_again(&mut self, opening: &[u8]) -> io::Result<()> {
            let gone = || io::Error::other("the program closed it");
            // Opening a pipe to read as well does not wait for a reader.
            let mut options = OpenOptions::new();
            options.read(true).write(true).append(opening.is_empty()).custom_flags(libc::O_NOCTTY);
            self.file = with_high_number(options.open(self.path().ok_or_else(gone)?)?);
            if !opening.is_empty() {
                // The lock went with the descriptor, so another run may have taken the file.
                _ = flock(&self.file, libc::LOCK_EX);
                let mut found = vec![0; opening.len()];
                if self.file.read_exact_at(&mut found, 0).is_err() || found != opening {
                    return Err(gone());
                }
            }
            if self.is_open() { Ok(()) } else { Err(gone()) }
        }

        /// Runs `work` on the file, which starts with `opening` unless it is a stream. A closed
        /// pipe or a limit on the size of files gives an error, and no signal.
        pub fn with(
            &mut self,
            opening: &[u8],
            work: impl FnOnce(&File) -> io::Result<()>,
        ) -> io::Result<()> {
            const SIGNALS: [i32; 2] = [libc::SIGPIPE, libc::SIGXFSZ];
            if !self.is_open() {
                self.open_again(opening)?;
            }
            // SAFETY: zeros are an empty set, and a signal is waited for only when it is pending.
            unsafe {
                let [mut blocked, mut before, mut pending, mut raised] = mem::zeroed();
                SIGNALS.into_iter().for_each(|signal| _ = libc::sigaddset(&mut blocked, signal));
                libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
                let result = work(&self.file);
                let signal = match result.as_ref().map_err(io::Error::kind) {
                    Err(io::ErrorKind::BrokenPipe) => Some(libc::SIGPIPE),
                    Err(io::ErrorKind::FileTooLarge) => Some(libc::SIGXFSZ),
                    _ => None,
                };
                if let Some(signal) = signal
                    && libc::sigpending(&mut pending) == 0
                    && libc::sigismember(&pending, signal) == 1
                {
                    libc::sigaddset(&mut raised, signal);
                    libc::sigwait(&raised, &mut 0);
                }
                libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
                result
            }
        }
    }

    impl Drop for Descriptor {
        fn drop(&mut self) {
            if self.is_open() {
                // SAFETY: it is not used again.
                unsafe { ManuallyDrop::drop(&mut self.file) };
            }
        }
    }
}

#[cfg(not(unix))]
mod other {
    use std::{
        fs::File,
        io::{self, Seek, SeekFrom, Write},
        path::{Path, PathBuf},
    };

    pub fn standard_stream(_: &Path) -> Option<File> {
        None
    }

    pub fn write_at(mut file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
        file.seek(SeekFrom::Start(offset))?;
        file.write_all(bytes)
    }

    pub struct Descriptor(File, PathBuf);

    impl Descriptor {
        pub fn new(file: File, path: &Path) -> Self {
            Self(file, path.into())
        }

        pub fn path(&self) -> Option<PathBuf> {
            Some(self.1.clone())
        }

        pub fn unlock(&self) {}

        pub fn with(
            &mut self,
            _: &[u8],
            work: impl FnOnce(&File) -> io::Result<()>,
        ) -> io::Result<()> {
            work(&self.0)
        }
    }
}
