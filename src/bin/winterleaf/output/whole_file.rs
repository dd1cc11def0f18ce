//! Putting a file in place whole or not at all, with no temporary file left by an interruption.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Replaces `target`, or a link of that name, with a file that holds `bytes`.
pub fn write(target: &Path, bytes: &[u8]) -> io::Result<()> {
    write_announced(target, bytes, || ())
}

/// Like [`write`], and calls `announce` when the file has its room on the disk, and nobody can read
/// `bytes` from it yet.
pub fn write_announced(target: &Path, bytes: &[u8], announce: impl FnOnce()) -> io::Result<()> {
    let _signals = HeldSignals::hold()?;
    // If the first way fails half-way the second is tried, and that must not announce again.
    let mut announce = Some(announce);
    #[cfg_attr(not(target_os = "linux"), allow(unused_mut))]
    let mut announce_once = || announce.take().map_or((), |announce| announce());
    #[cfg(target_os = "linux")]
    if let Ok(file) = unnamed::create(parent(target)) {
        write_durably(&file, bytes)?;
        announce_once();
        if unnamed::link(&file, target).is_ok() {
            return Ok(());
        }
        // Only a rename can replace a file. Without /proc no link can be made, and a named file
        // has to do.
        if let Ok(linked) = beside(target, |name| unnamed::link(&file, name)) {
            return Ok(linked.persist(target)?);
        }
    }
    write_by_name(target, bytes, announce_once)
}

/// Writes through a temporary file that has a name, which every file system allows.
fn write_by_name(target: &Path, bytes: &[u8], announce: impl FnOnce()) -> io::Result<()> {
    let named = beside(target, |name| File::create_new(name))?;
    // A kill would leave this file for anybody to read, so until the announcement it holds zeros.
    let mut file = named.as_file();
    write_zeros(file, bytes.len())?;
    sync(file)?;
    announce();
    file.rewind()?;
    write_durably(file, bytes)?;
    named.persist(target)?;
    Ok(())
}

/// Finds out ahead whether files could be written.
#[derive(Default)]
pub struct Trials {
    /// A sync is slow, and one tells about the whole directory.
    synced_directories: HashSet<PathBuf>,
}

impl Trials {
    /// Fails if [`write`] of `len` bytes to `target` would. It leaves nothing behind.
    pub fn try_out(&mut self, target: &Path, len: usize) -> io::Result<()> {
        #[cfg(unix)]
        check_replaceable(target)?;
        let is_first_here = self.synced_directories.insert(parent(target).into());
        let fill = |file: &File| {
            write_zeros(file, len)?;
            if is_first_here { sync(file) } else { Ok(()) }
        };
        #[cfg(target_os = "linux")]
        if let Ok(file) = unnamed::create(parent(target)) {
            return fill(&file);
        }
        let _signals = HeldSignals::hold()?;
        let named = beside(target, |name| File::create_new(name))?;
        fill(named.as_file())
    }
}

/// In a sticky directory such as /tmp, a file can be replaced only by its owner, the directory's
/// owner and root: see `EPERM` in rename(2).
#[cfg(unix)]
fn check_replaceable(target: &Path) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    const STICKY: u32 = 0o1000;

    let Ok(file) = target.symlink_metadata() else { return Ok(()) };
    let dir = parent(target).metadata()?;
    let user = nix::unistd::geteuid().as_raw();
    if dir.mode() & STICKY != 0 && ![file.uid(), dir.uid(), 0].contains(&user) {
        return Err(io::Error::other("it belongs to another user; choose another output"));
    }
    Ok(())
}

fn write_zeros(mut file: &File, len: usize) -> io::Result<()> {
    io::copy(&mut io::repeat(0).take(len as u64), &mut file).map(drop)
}

fn write_durably(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    file.write_all(bytes)?;
    sync(file)
}

/// Some shared folders cannot sync at all: see `EINVAL` in fsync(2). No index depends on a result
/// being durable, so that is no reason to throw one away.
pub fn sync(file: &File) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, Unsupported};
    match file.sync_data() {
        Err(cause) if matches!(cause.kind(), InvalidInput | Unsupported) => Ok(()),
        result => result,
    }
}

/// A temporary name in the directory of `target`. `create` makes the file, so that it has the
/// permissions of any new file and is not private, as a temporary one would be.
fn beside<F>(
    target: &Path,
    create: impl FnMut(&Path) -> io::Result<F>,
) -> io::Result<NamedTempFile<F>> {
    tempfile::Builder::new().prefix(".winterleaf-").make_in(parent(target), create)
}

fn parent(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}

/// Files that have no name until they are whole, so that not even `kill -9` leaves a part of one.
/// Most of Linux's file systems have them: see `O_TMPFILE` in open(2).
#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::OpenOptionsExt;
    use std::path::Path;

    use nix::fcntl::{AT_FDCWD, AtFlags, OFlag};

    pub fn create(dir: &Path) -> io::Result<File> {
        File::options().write(true).custom_flags(OFlag::O_TMPFILE.bits()).open(dir)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let own = format!("/proc/self/fd/{}", file.as_raw_fd());
        Ok(nix::unistd::linkat(AT_FDCWD, &*own, AT_FDCWD, name, AtFlags::AT_SYMLINK_FOLLOW)?)
    }
}

/// While this lives, Ctrl-C and the other requests to end the process wait. Windows cannot hold
/// them back.
struct HeldSignals {
    #[cfg(unix)]
    before: nix::sys::signal::SigSet,
}

impl HeldSignals {
    fn hold() -> io::Result<Self> {
        #[cfg(unix)]
        use nix::sys::signal::{SigSet, SigmaskHow, Signal};

        Ok(Self {
            #[cfg(unix)]
            before: SigSet::from_iter([
                Signal::SIGHUP,
                Signal::SIGINT,
                Signal::SIGQUIT,
                Signal::SIGTERM,
            ])
            .thread_swap_mask(SigmaskHow::SIG_BLOCK)?,
        })
    }
}

#[cfg(unix)]
impl Drop for HeldSignals {
    fn drop(&mut self) {
        let _ = self.before.thread_set_mask();
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    #[test]
    fn a_named_file_holds_only_zeros_until_the_announcement() {
        let dir = tempfile::tempdir().unwrap();
        let target = dir.path().join("a.sig");
        let mut readable = Vec::new();
        let read_all = || {
            let entries = fs::read_dir(dir.path()).unwrap();
            readable.extend(entries.map(|entry| fs::read(entry.unwrap().path()).unwrap()));
        };
        super::write_by_name(&target, b"signature", read_all).unwrap();
        assert_eq!(readable, [[0; 9]]);
        assert_eq!(fs::read(target).unwrap(), b"signature");
    }
}
