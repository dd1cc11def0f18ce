//! The file operations of a key directory, behind a trait so that tests can cut the power.

use alloc::{boxed::Box, format, string::String, vec::Vec};
use core::fmt::{self, Display};
use core::num::NonZeroU64;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::error::{Error, StoreError, StoreErrorKind};
use crate::wipe::SecretBytes;

/// Nothing is durable until it is synced: a file's bytes by the file, its name by its directory.
pub(crate) trait Disk: Send + Sync {
    /// Opens a file for reading. This works while the file is locked, on every system.
    fn open(&self, path: &Path) -> io::Result<Box<dyn File>>;

    /// Opens a file for reading and writing, and keeps other writers out until it is dropped.
    fn lock(&self, path: &Path, if_taken: IfTaken) -> io::Result<Box<dyn File>>;

    /// Creates a file that only its owner can read. It fails if anything is there, a link included.
    /// A file that root creates goes to the owner of its directory.
    fn create(&self, path: &Path) -> io::Result<Box<dyn File>>;

    /// Creates a directory that only its owner can enter.
    fn create_dir(&self, path: &Path) -> io::Result<()>;

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;

    /// Removes a file, or an empty directory.
    fn remove(&self, path: &Path) -> io::Result<()>;

    fn sync_dir(&self, path: &Path) -> io::Result<()>;

    /// The names in a directory.
    fn list(&self, path: &Path) -> io::Result<Vec<OsString>>;

    /// What the file system says of the file or directory that `path` leads to.
    fn status(&self, path: &Path) -> io::Result<Status>;

    /// [`status`](Self::status), as it will be once the file has been written to. On overlayfs,
    /// that makes a file of an image into a new file of the container.
    fn status_for_writing(&self, path: &Path) -> io::Result<Status> {
        self.status(path)
    }

    fn set_owner(&self, path: &Path, owner: Owner) -> io::Result<()>;

    /// Waits until a new file beside `file` would no longer be born at `birth`.
    fn wait_past_birth(&self, file: &Path, birth: NonZeroU64) -> io::Result<()>;

    /// The user's directory for the state of programs, if there is one.
    fn state_home(&self) -> Option<PathBuf>;
}

pub(crate) trait File: Send + Sync {
    /// Fills `bytes` as far as the file goes, and returns how far that was.
    fn read_at(&self, offset: usize, bytes: &mut [u8]) -> io::Result<usize>;

    fn write_at(&self, offset: usize, bytes: &[u8]) -> io::Result<()>;

    fn sync(&self) -> io::Result<()>;

    fn id(&self) -> FileId;

    /// Gives this file the owner and the permissions of the one at `path`.
    fn copy_access_from(&self, path: &Path) -> io::Result<()>;
}

/// What to do about a lock that someone else holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum IfTaken {
    /// Give `ErrorKind::WouldBlock`.
    Fail,
    Wait,
}

/// What a file system says of a file or a directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Status {
    pub(crate) id: FileId,
    /// When it was created, in the system's own unit. Some file systems do not record that.
    pub(crate) birth: Option<NonZeroU64>,
    pub(crate) owner: Owner,
}

/// What tells a file from all others that exist at the same time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FileId {
    /// The device number. It may change at the next mount, and is stored only to tell
    /// a move from a copy: see `holder`.
    pub(crate) volume: u64,
    /// The inode number, or the file index on Windows.
    pub(crate) number: u64,
}

/// A Unix user and group. On other systems everything counts as root's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Owner {
    pub(crate) user: u32,
    pub(crate) group: u32,
}

impl Owner {
    pub(super) fn is_root(self) -> bool {
        self.user == 0
    }
}

/// Makes `None` of the errors which say that nothing is at a path. Any other error stays one: a
/// disk that cannot answer has not said that a file is absent.
pub(super) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(cause) => Err(cause),
    }
}

impl dyn Disk + '_ {
    pub(super) fn exists(&self, path: &Path) -> io::Result<bool> {
        Ok(if_present(self.status(path))?.is_some())
    }

    /// Whether `path` still leads to `file`.
    pub(super) fn is_at(&self, file: &dyn File, path: &Path) -> io::Result<bool> {
        Ok(if_present(self.status(path))?.is_some_and(|named| named.id == file.id()))
    }

    pub(super) fn remove_if_present(&self, path: &Path) -> io::Result<()> {
        if_present(self.remove(path)).map(drop)
    }

    /// The status of `path`, or else of the nearest directory above it that exists.
    pub(super) fn nearest_status(&self, path: &Path) -> io::Result<Status> {
        for ancestor in path.ancestors() {
            if let Some(status) = if_present(self.status(ancestor))? {
                return Ok(status);
            }
        }
        Err(ErrorKind::NotFound.into())
    }

    /// Creates `path` and the directories above it, and returns whether `path` is new. Those that
    /// root creates go to `owner`.
    pub(super) fn create_dirs(&self, path: &Path, owner: Owner) -> io::Result<bool> {
        if self.exists(path)? {
            return Ok(false);
        }
        self.create_dirs(parent(path)?, owner)?;
        match self.create_dir(path) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => return Ok(false),
            created => created?,
        }
        if !owner.is_root() && self.status(path)?.owner.is_root() {
            self.set_owner(path, owner)?;
        }
        Ok(true)
    }

    /// Makes the names of `path` and of the directories above it durable, whoever created them.
    pub(super) fn sync_ancestors(&self, path: &Path) -> io::Result<()> {
        const UNSYNCABLE: [ErrorKind; 3] =
            [ErrorKind::PermissionDenied, ErrorKind::InvalidInput, ErrorKind::ReadOnlyFilesystem];
        self.sync_dir(path)?;
        for dir in path.ancestors().skip(1) {
            match self.sync_dir(dir) {
                // A directory that cannot be read or synced at all was not made for this key.
                Err(cause) if UNSYNCABLE.contains(&cause.kind()) => {}
                synced => synced?,
            }
        }
        Ok(())
    }

    /// Puts a file with `bytes` at `path`, whole or not at all. It keeps the owner and the
    /// permissions of a file that it replaces. The caller keeps rivals away.
    pub(super) fn replace(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let draft = with_suffix(path, DRAFT_SUFFIX);
        self.remove_if_present(&draft)?;
        let write_and_rename = || {
            let file = self.create(&draft)?;
            if self.exists(path)? {
                file.copy_access_from(path)?;
            }
            file.write_durably(0, bytes)?;
            self.rename(&draft, path)
        };
        if let Err(cause) = write_and_rename() {
            let _ = self.remove(&draft);
            return Err(cause);
        }
        self.sync_dir(parent(path)?)
    }

    /// Locks the file at `path`, which serves only as a lock, and creates it if need be.
    pub(super) fn create_and_lock(
        &self,
        path: &Path,
        if_taken: IfTaken,
    ) -> io::Result<Box<dyn File>> {
        match self.create(path) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
            created => drop(created?),
        }
        self.lock(path, if_taken)
    }
}

/// What [`replace`](Disk::replace) adds to a file's name until the file is whole.
pub(super) const DRAFT_SUFFIX: &str = ".winterleaf-new";

impl dyn File {
    /// The file's bytes, but no more than one beyond `limit`.
    pub(super) fn read_limited(&self, limit: usize) -> io::Result<SecretBytes<Vec<u8>>> {
        let mut bytes = SecretBytes::new(alloc::vec![0; limit + 1]);
        let len = self.read_at(0, &mut bytes)?;
        bytes.truncate(len);
        Ok(bytes)
    }

    pub(super) fn write_durably(&self, offset: usize, bytes: &[u8]) -> io::Result<()> {
        self.write_at(offset, bytes)?;
        self.sync()
    }
}

/// A lock whose file is there only while it is held, or after its holder was killed.
pub(super) struct TemporaryLock<'a> {
    disk: &'a dyn Disk,
    path: PathBuf,
    _file: Box<dyn File>,
}

impl<'a> TemporaryLock<'a> {
    /// Gives `ErrorKind::WouldBlock` if someone else has the lock.
    pub(super) fn take(disk: &'a dyn Disk, path: PathBuf) -> io::Result<Self> {
        let file = disk.create_and_lock(&path, IfTaken::Fail)?;
        // Its last holder may have removed the file after we opened it. A rival can then lock a
        // new file of the same name.
        if !disk.is_at(&*file, &path)? {
            return Err(ErrorKind::WouldBlock.into());
        }
        Ok(Self { disk, path, _file: file })
    }
}

impl Drop for TemporaryLock<'_> {
    fn drop(&mut self) {
        let _ = self.disk.remove(&self.path);
    }
}

pub(super) fn parent(path: &Path) -> io::Result<&Path> {
    path.parent().ok_or(ErrorKind::NotFound.into())
}

pub(super) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_os_string();
    name.push(suffix);
    name.into()
}

/// `path` without links or dots, as far as it exists.
pub(super) fn resolve(path: &Path) -> PathBuf {
    let through = |ancestor: &Path| {
        let mut resolved = ancestor.canonicalize().ok()?;
        resolved.extend(path.strip_prefix(ancestor).ok()?);
        Some(resolved)
    };
    path.ancestors().find_map(through).unwrap_or_else(|| path.into())
}

/// An error of `kind` about `path`.
pub(super) fn error(kind: StoreErrorKind, path: &Path, detail: impl Display) -> Error {
    StoreError::new(kind, format!("{}: {detail}", path.display())).into()
}

/// For `map_err`: the failure of `action` on `path`.
pub(super) fn failed(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| {
        let attempt = format!("{}: cannot {action}", path.display());
        StoreError::new(StoreErrorKind::Io, FailedOperation { attempt, cause }).into()
    }
}

/// The I/O error behind one that [`failed`] made.
pub(super) fn io_cause(error: &Error) -> Option<&io::Error> {
    let Error::Store(error) = error else { return None };
    error.detail().source()?.downcast_ref()
}

#[derive(Debug)]
struct FailedOperation {
    attempt: String,
    cause: io::Error,
}

impl Display for FailedOperation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}; check the path, its permissions and the disk", self.attempt, self.cause)
    }
}

impl core::error::Error for FailedOperation {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        Some(&self.cause)
    }
}
