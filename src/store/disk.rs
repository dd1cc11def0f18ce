//! The file operations of a key directory, behind a trait so that tests can cut the power.

use alloc::{boxed::Box, format, string::String, vec::Vec};
use core::fmt::{self, Display};
use std::fs::{self, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;

use zeroize::Zeroizing;

use crate::error::{Error, StoreError, StoreErrorKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Read,
    Write,
    /// A file that only its owner can read. It fails if anything is there, a link included.
    Create,
}

/// Nothing is durable until it is synced: a file's bytes by the file, its name by its directory.
pub(crate) trait Disk: Send + Sync {
    fn open(&self, path: &Path, mode: Mode) -> io::Result<Box<dyn File>>;
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    /// Removes a file, or an empty directory.
    fn remove(&self, path: &Path) -> io::Result<()>;
    /// Creates a directory that only its owner can enter.
    fn create_dir(&self, path: &Path) -> io::Result<()>;
    fn sync_dir(&self, path: &Path) -> io::Result<()>;
    fn is_empty_dir(&self, path: &Path) -> bool;
    fn exists(&self, path: &Path) -> bool;
}

pub(crate) trait File: Send + Sync {
    /// Fills `bytes` as far as the file goes, and returns how far that was.
    fn read_at(&self, offset: usize, bytes: &mut [u8]) -> io::Result<usize>;
    fn write_at(&self, offset: usize, bytes: &[u8]) -> io::Result<()>;
    fn sync(&self) -> io::Result<()>;
    /// Without `wait`, a lock that is taken gives `WouldBlock`.
    fn lock(&self, wait: bool) -> io::Result<()>;
    fn unlock(&self);
    /// Whether `path` still leads to this file.
    fn is_at(&self, path: &Path) -> bool;
}

const UNSYNCABLE: [ErrorKind; 3] =
    [ErrorKind::PermissionDenied, ErrorKind::InvalidInput, ErrorKind::ReadOnlyFilesystem];

impl dyn Disk + '_ {
    /// Creates `path` and the directories above it, and returns whether `path` is new.
    pub(super) fn create_dirs(&self, path: &Path) -> io::Result<bool> {
        let Some(parent) = path.parent().filter(|_| !self.exists(path)) else { return Ok(false) };
        self.create_dirs(parent)?;
        match self.create_dir(path) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(false),
            created => created.map(|()| true),
        }
    }

    /// Makes the names of `path` and of the directories above it durable, whoever created them.
    pub(super) fn sync_ancestors(&self, path: &Path) -> io::Result<()> {
        self.sync_dir(path)?;
        path.ancestors().skip(1).try_for_each(|dir| match self.sync_dir(dir) {
            // One that cannot be read or synced at all was not made for this key.
            Err(cause) if UNSYNCABLE.contains(&cause.kind()) => Ok(()),
            synced => synced,
        })
    }

    /// Puts a file with `bytes` at `path`, whole or not at all. The caller keeps rivals away.
    pub(super) fn replace(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let new = path.with_extension("new");
        let _ = self.remove(&new);
        let written = self.open(&new, Mode::Create).and_then(|file| file.write_durably(0, bytes));
        written.and_then(|()| self.rename(&new, path)).inspect_err(|_| drop(self.remove(&new)))?;
        self.sync_dir(path.parent().unwrap_or(path))
    }
}

impl dyn File {
    /// The file's bytes, but no more than one beyond `limit`.
    pub(super) fn read_limited(&self, limit: usize) -> io::Result<Zeroizing<Vec<u8>>> {
        let mut bytes = Zeroizing::new(alloc::vec![0; limit + 1]);
        let len = self.read_at(0, &mut bytes)?;
        bytes.truncate(len);
        Ok(bytes)
    }

    pub(super) fn write_durably(&self, offset: usize, bytes: &[u8]) -> io::Result<()> {
        self.write_at(offset, bytes)?;
        self.sync()
    }
}

pub(super) fn error(kind: StoreErrorKind, path: &Path, detail: impl Display) -> Error {
    StoreError::new(kind, format!("{}: {detail}", path.display())).into()
}

/// For `map_err`: the failure of `action` on `path`.
pub(super) fn failed(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| {
        let attempt = format!("{}: cannot {action}", path.display());
        StoreError::new(StoreErrorKind::Io, Failed { attempt, cause }).into()
    }
}

#[derive(Debug)]
struct Failed {
    attempt: String,
    cause: io::Error,
}

impl Display for Failed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}; check the path, its permissions and the disk", self.attempt, self.cause)
    }
}

impl core::error::Error for Failed {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        Some(&self.cause)
    }
}

/// The operating system's files.
pub(super) struct Os;

impl Disk for Os {
    fn open(&self, path: &Path, mode: Mode) -> io::Result<Box<dyn File>> {
        // Opening a pipe in its place would block.
        if mode != Mode::Create && !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.read(true).write(mode != Mode::Read).create_new(mode == Mode::Create);
        Ok(Box::new(options.open(path)?))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path).or_else(|_| fs::remove_dir(path))
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        #[allow(unused_mut)] // Only Unix has a mode.
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.create(path)
    }

    /// Only Unix has a way to ask for it.
    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        if cfg!(unix) { fs::File::open(path)?.sync_all() } else { Ok(()) }
    }

    fn is_empty_dir(&self, path: &Path) -> bool {
        path.read_dir().is_ok_and(|mut entries| entries.next().is_none())
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }
}

impl File for fs::File {
    fn read_at(&self, offset: usize, bytes: &mut [u8]) -> io::Result<usize> {
        let (mut file, mut len) = (self, 0);
        file.seek(SeekFrom::Start(offset as u64))?;
        // Straight into `bytes`, so that no other buffer holds a secret.
        while len < bytes.len() {
            match file.read(&mut bytes[len..]) {
                Ok(0) => break,
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                read => len += read?,
            }
        }
        Ok(len)
    }

    fn write_at(&self, offset: usize, bytes: &[u8]) -> io::Result<()> {
        let mut file = self;
        file.seek(SeekFrom::Start(offset as u64))?;
        file.write_all(bytes)
    }

    fn sync(&self) -> io::Result<()> {
        self.sync_data()
    }

    fn lock(&self, wait: bool) -> io::Result<()> {
        match self.try_lock() {
            Err(TryLockError::WouldBlock) if wait => Self::lock(self),
            locked => Ok(locked?),
        }
    }

    fn unlock(&self) {
        let _ = Self::unlock(self);
    }

    #[cfg(unix)]
    fn is_at(&self, path: &Path) -> bool {
        use std::os::unix::fs::MetadataExt;
        let both = self.metadata().ok().zip(fs::metadata(path).ok());
        both.is_some_and(|(open, named)| (open.dev(), open.ino()) == (named.dev(), named.ino()))
    }

    #[cfg(not(unix))]
    fn is_at(&self, path: &Path) -> bool {
        path.exists()
    }
}
