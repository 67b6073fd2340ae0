//! An open file that stays safe to write, whatever the program does with descriptors and signals.

#[cfg(unix)]
pub(super) use unix::{Descriptor, standard_stream};

#[cfg(unix)]
mod unix {
    use std::{
        fs::{self, File, OpenOptions},
        io::{self, Seek, SeekFrom},
        mem::{self, ManuallyDrop},
        os::{
            fd::{AsRawFd, FromRawFd},
            unix::fs::{MetadataExt, OpenOptionsExt},
        },
        path::{Path, PathBuf},
        ptr,
    };

    /// New files get the lowest free number, so a number up here is not soon used again.
    const HIGH_NUMBERS: [i32; 3] = [900, 200, 3];

    type Identity = (u64, u64);

    fn identity(file: io::Result<fs::Metadata>) -> Option<Identity> {
        file.ok().map(|file| (file.dev(), file.ino()))
    }

    fn copy_high(file: &File, command: i32) -> io::Result<File> {
        // SAFETY: the call makes a new descriptor, or fails.
        let copy = |least: i32| Some(unsafe { libc::fcntl(file.as_raw_fd(), command, least) });
        let number = HIGH_NUMBERS.into_iter().find_map(|least| copy(least).filter(|n| *n >= 0));
        // SAFETY: nothing else owns the new descriptor.
        Ok(unsafe { File::from_raw_fd(number.ok_or_else(io::Error::last_os_error)?) })
    }

    /// A copy of stdout or stderr, if that is what `path` leads to. It shares their position.
    pub fn standard_stream(path: &Path) -> Option<File> {
        let wanted = identity(fs::metadata(path))?;
        // SAFETY: the descriptors are only looked at and copied, and are not closed.
        let streams = [1, 2].map(|number| ManuallyDrop::new(unsafe { File::from_raw_fd(number) }));
        streams.iter().find(|file| identity(file.metadata()) == Some(wanted))?.try_clone().ok()
    }

    /// A daemon closes every descriptor, and its own files then take their numbers. So this is
    /// checked before each use, and opened again if it has gone.
    pub struct Descriptor {
        file: ManuallyDrop<File>,
        identity: Option<Identity>,
        path: PathBuf,
    }

    impl Descriptor {
        pub fn new(file: &File, path: &Path) -> io::Result<Self> {
            Self::copy(file, path, libc::F_DUPFD_CLOEXEC)
        }

        /// One that children keep across `exec`.
        pub fn inherited(file: &File, path: &Path) -> io::Result<Self> {
            Self::copy(file, path, libc::F_DUPFD)
        }

        fn copy(file: &File, path: &Path, command: i32) -> io::Result<Self> {
            let (identity, file) = (identity(file.metadata()), copy_high(file, command)?);
            Ok(Self { file: ManuallyDrop::new(file), identity, path: path.into() })
        }

        fn is_own(&self) -> bool {
            identity(self.file.metadata()) == self.identity
        }

        #[cold]
        fn open_again(&mut self) -> io::Result<()> {
            let gone = || io::Error::other("the program closed it");
            let found = fs::metadata(&self.path);
            let is_file = found.as_ref().is_ok_and(fs::Metadata::is_file);
            if identity(found) != self.identity {
                return Err(gone());
            }
            let mut options = OpenOptions::new();
            // Opening a pipe to read as well does not wait for a reader.
            options.read(true).write(true).custom_flags(libc::O_NOCTTY);
            let mut file = options.open(&self.path)?;
            if is_file {
                _ = file.seek(SeekFrom::End(0));
                // SAFETY: the call only takes a lock. The one taken at the start may have gone too.
                unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) };
            }
            self.file = ManuallyDrop::new(copy_high(&file, libc::F_DUPFD_CLOEXEC)?);
            if self.is_own() { Ok(()) } else { Err(gone()) }
        }

        /// A closed pipe or a limit on the size of files gives `work` an error, and no signal.
        pub fn with<R>(&mut self, work: impl FnOnce(&File) -> io::Result<R>) -> io::Result<R> {
            const SIGNALS: [(i32, i32); 2] =
                [(libc::SIGPIPE, libc::EPIPE), (libc::SIGXFSZ, libc::EFBIG)];
            if !self.is_own() {
                self.open_again()?;
            }
            let set_of = |signals: &[(i32, i32)]| {
                // SAFETY: zeros are a valid set, and the signals exist.
                unsafe {
                    let mut set = mem::zeroed();
                    libc::sigemptyset(&mut set);
                    signals.iter().for_each(|(signal, _)| _ = libc::sigaddset(&mut set, *signal));
                    set
                }
            };
            let (mut mask, mut pending) = (set_of(&[]), set_of(&[]));
            // SAFETY: the sets are valid, and a signal is waited for only when it is pending.
            unsafe {
                libc::pthread_sigmask(libc::SIG_BLOCK, &set_of(&SIGNALS), &mut mask);
                let result = work(&self.file);
                let code = result.as_ref().err().and_then(io::Error::raw_os_error);
                if let Some(raised) = SIGNALS.into_iter().find(|(_, error)| Some(*error) == code)
                    && libc::sigpending(&mut pending) == 0
                    && libc::sigismember(&pending, raised.0) == 1
                {
                    libc::sigwait(&set_of(&[raised]), &mut 0);
                }
                libc::pthread_sigmask(libc::SIG_SETMASK, &mask, ptr::null_mut());
                result
            }
        }
    }

    impl Drop for Descriptor {
        fn drop(&mut self) {
            if self.is_own() {
                // SAFETY: it is not used again.
                unsafe { ManuallyDrop::drop(&mut self.file) };
            }
        }
    }
}

#[cfg(not(unix))]
pub(super) use other::{Descriptor, standard_stream};

#[cfg(not(unix))]
mod other {
    use std::{fs::File, io, path::Path};

    pub fn standard_stream(_: &Path) -> Option<File> {
        None
    }

    pub struct Descriptor(File);

    impl Descriptor {
        pub fn new(file: &File, _: &Path) -> io::Result<Self> {
            file.try_clone().map(Self)
        }

        pub fn with<R>(&mut self, work: impl FnOnce(&File) -> io::Result<R>) -> io::Result<R> {
            work(&self.0)
        }
    }
}
