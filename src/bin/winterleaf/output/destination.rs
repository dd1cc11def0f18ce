//! Writing results whole or not at all, and never over a key or an input.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use super::key_files::is_key_file;
use super::stream::{self, is_open_as};
use super::whole_file::{self, Trials};
use crate::failure::{Failure, Result};
use crate::input::files::is_standard;

/// The files that a command must leave alone.
#[derive(Default)]
pub struct Spared {
    inputs: HashSet<PathBuf>,
    standard_input: bool,
    key: Vec<PathBuf>,
    trials: Trials,
}

impl Spared {
    pub fn inputs<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let mut spared = Self::default();
        for path in paths {
            spared.standard_input |= is_standard(path);
            spared.inputs.extend([path.canonicalize(), resolve(path)].into_iter().flatten());
        }
        spared
    }

    /// Also spares every part of the key in `dir`, whether it is there at present or not.
    pub fn and_key(self, dir: &Path) -> Result<Self> {
        let dir = dir.canonicalize().map_err(Failure::io("find", dir))?;
        let mut key = Vec::new();
        for name in ["secret", "ledger", "cache", "public.pem", "log"] {
            let path = dir.join(name);
            key.push(path.canonicalize().unwrap_or(path));
        }
        Ok(Self { key, ..self })
    }

    /// Checks now whatever could stop `len` bytes from being written to `path`.
    pub fn output(&mut self, path: &Path, len: usize, form: Form) -> Result<Output> {
        // A device is checked before it is opened, as that may block.
        if let Ok(device) = path.canonicalize()
            && !device.is_file()
            && !device.is_dir()
        {
            let is_input = self.inputs.contains(&device);
            self.check(&device, is_input).map_err(|it| it.at(path))?;
        }
        let place = Place::find(path, form)?;
        match &place {
            Place::Standard => {
                let mut spared = self.inputs.iter().chain(&self.key).filter(|it| it.is_file());
                if let Some(target) = spared.find(|it| is_open_as(io::stdout(), it)) {
                    // It is one of the spared files, so if it is no part of a key it is an input.
                    let is_input = true;
                    self.check(target, is_input).map_err(|it| it.at(standard_output()))?;
                }
            }
            Place::Special(_) => {}
            Place::File(target) => {
                let is_input = self.inputs.contains(target)
                    || (self.standard_input && is_open_as(io::stdin(), target));
                self.check(target, is_input).map_err(|it| it.at(path))?;
                let len = if form == Form::Hex { 2 * len + 1 } else { len };
                self.trials.try_out(target, len).map_err(Failure::io("write", path))?;
            }
        }
        Ok(Output { path: path.into(), place, form })
    }

    fn check(&self, target: &Path, is_input: bool) -> Result<()> {
        if self.key.iter().any(|part| target.starts_with(part)) || is_key_file(target) {
            Err(Failure::new("this is part of a key; choose another output"))
        } else if is_input {
            Err(Failure::new("the result would overwrite this input; choose another output"))
        } else {
            Ok(())
        }
    }

    pub fn write(&mut self, path: &Path, bytes: &[u8], form: Form) -> Result<()> {
        self.output(path, bytes.len(), form)?.write(bytes)
    }
}

/// Only text may go to a terminal.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Text,
    Binary,
    /// Bytes that are to be written as one line of hex.
    Hex,
}

/// A place that has been found fit to take a result.
pub struct Output {
    /// The path as the user gave it.
    path: PathBuf,
    place: Place,
    form: Form,
}

enum Place {
    Standard,
    /// A device or a pipe, which cannot be replaced.
    Special(File),
    /// A name that will be given to a new file. A link of that name is replaced, not followed.
    File(PathBuf),
}

impl Place {
    fn find(path: &Path, form: Form) -> Result<Self> {
        if is_standard(path) || is_open_as(io::stdout(), path) {
            if form == Form::Binary && io::stdout().is_terminal() {
                let refusal = "the result is binary; redirect standard output, or give --output";
                return Err(Failure::new(refusal));
            }
            return Ok(Self::Standard);
        }
        let last = path.as_os_str().as_encoded_bytes().rsplit(|&byte| byte == b'/').next();
        if path.is_dir() || matches!(last, Some(b"" | b"." | b"..")) {
            return Err(Failure::new("this names a directory; give a file name").at(path));
        }
        let place = match fs::metadata(path) {
            Ok(found) if !found.is_file() => File::create(path).map(Self::Special),
            Ok(found) if found.permissions().readonly() => {
                let refusal = "this file is read-only; remove it, or choose another";
                return Err(Failure::new(refusal).at(path));
            }
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(cause),
            _ => resolve(path).map(Self::File),
        };
        place.map_err(Failure::io("write", path))
    }
}

impl Output {
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_standard(&self) -> bool {
        matches!(self.place, Place::Standard)
    }

    /// The file that will be replaced.
    pub fn target(&self) -> Option<&Path> {
        match &self.place {
            Place::File(target) => Some(target),
            _ => None,
        }
    }

    /// Fails if a stream would lose the result. Call it right before an index is spent, as a reader
    /// can leave at any time.
    pub fn check_open(&self) -> Result<()> {
        let asks_for_null = self.path == Path::new(stream::NULL_DEVICE);
        match &self.place {
            Place::Standard if !asks_for_null && stream::is_null(io::stdout()) => {
                let refusal = "standard output is closed or thrown away, so the signature would be \
                               lost; give --output FILE";
                Err(Failure::new(refusal))
            }
            Place::Standard => stream::check_writable(io::stdout())
                .map_err(Failure::io("write", standard_output())),
            Place::Special(file) => {
                stream::check_writable(file).map_err(Failure::io("write", &self.path))
            }
            Place::File(_) => Ok(()),
        }
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        self.write_announced(bytes, || ())
    }

    /// Calls `announce` just before the result is released. A file has taken its room by then, so on
    /// a disk that is nearly full, what `announce` writes cannot cost the result.
    pub fn write_announced(&self, bytes: &[u8], announce: impl FnOnce()) -> Result<()> {
        let line = (self.form == Form::Hex).then(|| hex::encode(bytes) + "\n");
        let bytes = line.as_ref().map_or(bytes, String::as_bytes);
        let written = match &self.place {
            Place::Standard => {
                announce();
                io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())
            }
            Place::Special(file) => {
                announce();
                Write::write_all(&mut &*file, bytes)
            }
            Place::File(target) => whole_file::write_announced(target, bytes, announce),
        };
        written.map_err(Failure::io("write", &self.path))
    }
}

fn standard_output() -> &'static Path {
    Path::new("standard output")
}

/// Writes a file that is not the command's main result.
pub fn write_result(path: &Path, bytes: &[u8]) -> Result<()> {
    if is_standard(path) || is_open_as(io::stdout(), path) {
        return Err(Failure::new("standard output has the main result; give a file name"));
    }
    Spared::default().write(path, bytes, Form::Text)
}

/// `path` without links or dots before its last part, which need not exist.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let (parent, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    Ok(parent.canonicalize()?.join(name))
}
