//! Adding a record to the log. That takes the same time however long the log is, takes no lock, and
//! cannot fail a command.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use super::{Record, line};
use crate::output::whole_file::sync;
use crate::terminal::note;

pub struct Log<'a> {
    dir: &'a Path,
    has_warned: bool,
}

impl<'a> Log<'a> {
    /// The log of the key directory `dir`. Its first record makes the file.
    pub fn of(dir: &'a Path) -> Self {
        #[cfg(unix)]
        unix::survive_the_limit_on_files();
        Self { dir, has_warned: false }
    }

    /// Writes `record` durably, and returns whether that worked. If it did not, the record goes to
    /// standard error, which for a read-only replica is the only place left to keep it.
    pub fn append(&mut self, record: &Record) -> bool {
        let line = match line::encode(record) {
            Ok(line) => line,
            Err(cause) => {
                self.warn(&cause.into());
                return false;
            }
        };
        let Err(cause) = append_line(self.dir, &line) else { return true };
        self.warn(&cause);
        note(line);
        false
    }

    fn warn(&mut self, cause: &io::Error) {
        if !self.has_warned {
            note(format_args!(
                "warning: {}: cannot write it: {cause}; keep these records elsewhere:",
                super::path(self.dir).display()
            ));
        }
        self.has_warned = true;
    }
}

fn append_line(dir: &Path, line: &str) -> io::Result<()> {
    let mut file = open(dir)?;
    // A line that was torn by a crash or a full disk must not take this one with it.
    let start = if ends_within_a_line(&mut file)? { "\n" } else { "" };
    // Several processes may sign in one replica. Each line is one write at the file's end, so that
    // theirs do not mix: see `O_APPEND` in open(2).
    file.write_all(format!("{start}{line}\n").as_bytes())?;
    sync(&file)
}

fn ends_within_a_line(file: &mut File) -> io::Result<bool> {
    let Some(last) = file.metadata()?.len().checked_sub(1) else { return Ok(false) };
    file.seek(SeekFrom::Start(last))?;
    let mut byte = [0];
    file.read_exact(&mut byte)?;
    Ok(byte != *b"\n")
}

fn open(dir: &Path) -> io::Result<File> {
    let path = super::path(dir);
    // A pipe could block, and a link could lead a record into the ledger, or root into any file.
    if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        return Err(io::Error::other("it is not a regular file, so move it away"));
    }
    let mut options = OpenOptions::new();
    options.read(true).append(true);
    #[cfg(unix)]
    unix::restrict(&mut options);
    match options.clone().create_new(true).open(&path) {
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {
            let existing = options.open(&path)?;
            #[cfg(unix)]
            unix::check_has_one_name(&existing)?;
            Ok(existing)
        }
        Err(cause) => Err(cause),
        Ok(created) => {
            #[cfg(unix)]
            unix::settle(&created, dir);
            Ok(created)
        }
    }
}

#[cfg(unix)]
mod unix {
    use std::fs::{File, OpenOptions, Permissions};
    use std::io;
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
    use std::path::Path;

    use nix::fcntl::OFlag;
    use nix::sys::signal::{SigSet, Signal};

    pub fn restrict(options: &mut OpenOptions) {
        // These hold even if the file is replaced after it was found to be a regular one.
        options.mode(0o600).custom_flags((OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK).bits());
    }

    /// A hard link can lead a record astray as a symbolic one can.
    pub fn check_has_one_name(log: &File) -> io::Result<()> {
        if log.metadata()?.nlink() > 1 {
            return Err(io::Error::other("it is a hard link, so replace it with a copy"));
        }
        Ok(())
    }

    /// A write to a log that has outgrown `ulimit -f` would end the process, with an index spent.
    /// While the signal is blocked, the write just fails. It stays so, as unblocking would deliver it.
    pub fn survive_the_limit_on_files() {
        let _ = SigSet::from(Signal::SIGXFSZ).thread_block();
    }

    /// Opens a new log to whoever may use the ledger, and makes its name durable. Some file systems
    /// can do neither, and the record is worth writing there too.
    pub fn settle(log: &File, dir: &Path) {
        if let Ok(ledger) = dir.join("ledger").metadata() {
            let _ = log.set_permissions(Permissions::from_mode(ledger.mode() & 0o666 | 0o600));
        }
        let Ok(dir) = File::open(dir) else { return };
        // Under sudo, the log goes to the key's owner, as the files that the library writes do.
        if let Ok(owner) = dir.metadata()
            && nix::unistd::geteuid().is_root()
        {
            let _ = fchown(log, Some(owner.uid()), Some(owner.gid()));
        }
        let _ = dir.sync_all();
    }
}
