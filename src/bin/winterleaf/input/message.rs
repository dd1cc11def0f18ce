//! A file that is to be signed, and must not change meanwhile.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

use super::digest::Reading;
use super::files;
use crate::failure::{Failure, Result};

pub struct Message<'a> {
    path: &'a Path,
    file: File,
    /// A pipe or a device has none, as it can be read only once.
    opened: Option<Opened>,
    /// It has taken the bytes that the latest reading gave out.
    hash: Sha256,
    /// What [`Self::digest`] gave.
    digest: Option<Vec<u8>>,
}

/// A regular file as it was when it was opened.
struct Opened {
    metadata: Metadata,
    /// Standard input need not be at the start of its file.
    position: u64,
}

impl<'a> Message<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let mut file = if files::is_standard(path) {
            standard_input().map_err(Failure::io("open", path))?
        } else {
            files::open_named(path)?
        };
        let opened = match file.metadata() {
            Ok(metadata) if metadata.is_file() => {
                let position = file.stream_position().map_err(Failure::io("read", path))?;
                Some(Opened { metadata, position })
            }
            _ => None,
        };
        Ok(Self { path, file, opened, hash: Sha256::new(), digest: None })
    }

    pub fn path(&self) -> &'a Path {
        self.path
    }

    /// The digest of what the latest reading gave out. After signing, those are the very bytes
    /// that the signature was made from, whatever has become of the file since.
    pub fn sha256(&self) -> [u8; 32] {
        self.hash.clone().finalize().into()
    }

    /// Whether it can be read again.
    pub fn is_regular(&self) -> bool {
        self.opened.is_some()
    }

    /// What `reading` has signed in its place, if that is not all of it.
    pub fn digest(&mut self, reading: Reading) -> Result<Option<Vec<u8>>> {
        if reading.is_whole_file() {
            return Ok(None);
        }
        let path = self.path;
        self.digest = self.read_unchanged(|input| reading.digest(input, path))?;
        Ok(self.digest.clone())
    }

    /// The digest that has been signed in its place, if one has.
    pub fn signed_digest(&self) -> Option<&[u8]> {
        self.digest.as_deref()
    }

    /// Feeds all of it to `sink`, in constant memory.
    pub fn stream(&mut self, sink: &mut impl Write) -> Result<()> {
        let path = self.path;
        self.read_unchanged(|input| files::stream(input, path, sink))
    }

    /// All of it, or `too_long()` if it has over `limit` bytes.
    pub fn read_whole(&mut self, limit: usize, too_long: fn() -> Failure) -> Result<Vec<u8>> {
        let path = self.path;
        let expected = self.opened.as_ref().map_or(0, |it| it.metadata.len()).min(limit as u64);
        self.read_unchanged(|input| {
            // A vector that grows by itself could take twice the memory.
            let mut bytes = Vec::new();
            let reserved = bytes.try_reserve_exact(expected as usize).map_err(io::Error::from);
            let read = reserved.and_then(|()| input.take(limit as u64 + 1).read_to_end(&mut bytes));
            match read {
                Ok(len) if len > limit => Err(too_long().at(path)),
                Ok(_) => Ok(bytes),
                Err(cause) if cause.kind() == io::ErrorKind::OutOfMemory => {
                    Err(Failure::about(path)(winterleaf::Error::OutOfMemory))
                }
                Err(cause) => Err(Failure::io("read", path)(cause)),
            }
        })
    }

    /// Lets `consume` read all of it, and then fails if what it read is not what the file holds.
    ///
    /// The file's times alone would miss a write through a memory map, or within one tick of the
    /// clock. Two readings can match although a part that both had passed was written since. So
    /// the times and the readings are both compared.
    fn read_unchanged<T>(&mut self, consume: impl FnOnce(&mut dyn Read) -> Result<T>) -> Result<T> {
        self.hash = Sha256::new();
        let hash = &mut self.hash;
        let Some(opened) = &self.opened else {
            return consume(&mut Hashed { input: &self.file, hash });
        };
        let path = self.path;
        let from_start = || Checksummed::new(&self.file, opened.position);

        let mut first = from_start().map_err(Failure::io("read", path))?;
        let result = consume(&mut Hashed { input: &mut first, hash })?;
        let mut second = from_start().map_err(Failure::io("read", path))?;
        files::stream(&mut second, path, &mut io::sink())?;

        // The path is asked, and not the open file, as another file may have taken its name.
        let now = if files::is_standard(path) { self.file.metadata() } else { fs::metadata(path) };
        let looks_the_same = now.is_ok_and(|now| is_same_version(&opened.metadata, &now));
        if looks_the_same && first.checksum.finalize() == second.checksum.finalize() {
            return Ok(result);
        }
        let cause = "this changed while it was being read, so no signature was made; \
                     sign it again when nothing writes to it";
        Err(Failure::new(cause).at(path))
    }
}

/// A reader that hashes what passes.
struct Hashed<'a, R> {
    input: R,
    hash: &'a mut Sha256,
}

impl<R: Read> Read for Hashed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.input.read(buffer)?;
        self.hash.update(&buffer[..len]);
        Ok(len)
    }
}

/// A reader that keeps a checksum of what passes. It is against accidents: whoever can write the
/// file on purpose can as well do so afterwards.
struct Checksummed<'a> {
    file: &'a File,
    checksum: crc32fast::Hasher,
}

impl<'a> Checksummed<'a> {
    fn new(mut file: &'a File, position: u64) -> io::Result<Self> {
        file.seek(SeekFrom::Start(position))?;
        Ok(Self { file, checksum: crc32fast::Hasher::new() })
    }
}

impl Read for Checksummed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.file.read(buffer)?;
        self.checksum.update(&buffer[..len]);
        Ok(len)
    }
}

fn is_same_version(before: &Metadata, now: &Metadata) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        // Unlike the time of modification, the time of the last change cannot be set back.
        let version = |it: &Metadata| (it.dev(), it.ino(), it.ctime(), it.ctime_nsec());
        if version(before) != version(now) {
            return false;
        }
    }
    before.len() == now.len() && before.modified().ok() == now.modified().ok()
}

fn standard_input() -> io::Result<File> {
    #[cfg(not(windows))]
    let own = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned()?;
    #[cfg(windows)]
    let own = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned()?;
    Ok(own.into())
}
