//! What the log says. The names here are those of the stored format, and of `--json`.

use std::fmt::{self, Write as _};
use std::ops::Range;
use std::path::Path;
use std::time::SystemTime;

use der::DateTime;
use serde::{Deserialize, Serialize};

use crate::input::files::is_standard;
use crate::output::destination::resolve;

#[derive(Serialize, Deserialize)]
pub struct Record {
    /// In UTC, such as `2030-01-31T12:00:00Z`. A clock that is before 1970 or after 9999 gives none.
    pub time: Option<String>,
    #[serde(flatten)]
    pub event: Event,
}

impl Record {
    pub fn now(event: Event) -> Self {
        let time = DateTime::from_system_time(SystemTime::now()).ok();
        Self { time: time.map(|time| time.to_string()), event }
    }
}

/// Digests and serial numbers are in lower-case hex. A stateless key's signatures have no index.
#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    Sign {
        index: Option<u64>,
        file: Name,
        sha256: String,
        /// What was signed in place of the file: a digest of it, or the one that it holds.
        #[serde(skip_serializing_if = "Option::is_none")]
        digest: Option<String>,
        form: Form,
        output: Name,
    },
    Certificate {
        index: Option<u64>,
        subject: String,
        serial: String,
        /// This is of the part that is signed, the `tbsCertificate`.
        sha256: String,
        /// This is the SHA-256 of the whole certificate in DER, which other tools show.
        fingerprint: String,
        output: Name,
    },
    /// Indices left for another directory.
    Split {
        indices: Indices,
        to: Name,
    },
    /// This directory was made by a split.
    Receive {
        unused: Indices,
        from: Name,
    },
    /// This directory was made from the private key of another `signer`.
    Import {
        unused: Indices,
        from: Name,
        signer: String,
    },
    Activate {
        unused: Indices,
    },
    Recover {
        given_up: Indices,
        unused: Indices,
        /// Whether a person vouched for the unused indices, where otherwise a witness does.
        assumed: bool,
    },
    /// Indices left for a database. Its address is not recorded, as that may hold a password.
    PostgresImport {
        indices: Indices,
    },
    PostgresResume {
        unused: Indices,
    },
    PostgresRetire {
        given_up: Indices,
    },
}

/// What a file's signature was written as.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Plain,
    Cms,
    CmsAttached,
}

/// Ranges of indices, each as its first one and an end that is not part of it.
#[derive(Serialize, Deserialize)]
pub struct Indices(Vec<(u64, u64)>);

impl Indices {
    pub fn new(ranges: &[Range<u64>]) -> Self {
        Self(ranges.iter().map(|range| (range.start, range.end)).collect())
    }

    /// Those of `before` that are not in `after`. Both are in ascending order.
    pub fn gone(before: &[Range<u64>], after: &[Range<u64>]) -> Self {
        let mut gone = Vec::new();
        for range in before {
            let mut first = range.start;
            for kept in after.iter().filter(|it| it.start < range.end && range.start < it.end) {
                gone.push((first, kept.start));
                first = kept.end;
            }
            gone.push((first, range.end));
        }
        gone.retain(|(first, end)| first < end);
        Self(gone)
    }

    pub fn ranges(&self) -> Vec<Range<u64>> {
        self.0.iter().map(|&(first, end)| first..end).collect()
    }
}

/// A path as text. A byte that is no part of UTF-8 is written as `\xff` is, so that two such names
/// stay different.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Name(String);

impl Name {
    /// The absolute path, which still means something when the working directory is forgotten.
    pub fn absolute(path: &Path) -> Self {
        if is_standard(path) {
            return Self::as_given(path);
        }
        Self::as_given(&resolve(path).or_else(|_| path.canonicalize()).unwrap_or(path.into()))
    }

    pub fn as_given(path: &Path) -> Self {
        let mut text = String::new();
        for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
            text.push_str(chunk.valid());
            for byte in chunk.invalid() {
                let _ = write!(text, "\\x{byte:02x}");
            }
        }
        Self(text)
    }

    /// Whether the last parts of this path are all the parts of `other`.
    pub fn ends_with(&self, other: &Self) -> bool {
        Path::new(&self.0).ends_with(&other.0)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::Indices;

    #[test]
    fn gone_is_the_difference_of_the_sets() {
        let ranges_of = |set: u8| {
            let mut ranges: Vec<std::ops::Range<u64>> = Vec::new();
            for index in (0..8).filter(|index| set >> index & 1 == 1) {
                match ranges.last_mut() {
                    Some(last) if last.end == index => last.end += 1,
                    _ => ranges.push(index..index + 1),
                }
            }
            ranges
        };
        for before in 0..=u8::MAX {
            for after in 0..=u8::MAX {
                let gone = Indices::gone(&ranges_of(before), &ranges_of(after));
                assert_eq!(gone.ranges(), ranges_of(before & !after));
            }
        }
    }
}
