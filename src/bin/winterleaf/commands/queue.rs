//! Short files with plain signatures, which wait in memory to be verified many at once.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use winterleaf::{Audit, BulkVerifier, SignatureInfo, VerifyingKey};

use crate::failure::{Failure, Result};
use crate::framing::reframe_signature;
use crate::input::files;
use crate::input::signature::{self, Signature};

/// A longer file is streamed. Nearly all of its time goes into its own digest in any case.
const MAX_FILE_LEN: usize = 1 << 20;
/// The queue is full when its files and signatures take this much.
const MAX_BYTES: usize = 32 << 20;

pub struct Queue<'a> {
    key: &'a VerifyingKey,
    verifier: BulkVerifier,
    waiting: Vec<Waiting>,
    bytes: usize,
}

struct Waiting {
    file: Rc<Path>,
    message: Vec<u8>,
    signature_path: PathBuf,
    /// It has the framing of the queue's key.
    signature: Vec<u8>,
    info: SignatureInfo,
}

/// A file that has left the queue.
pub struct Judged {
    pub file: Rc<Path>,
    pub signature_path: PathBuf,
    pub verdict: Result<SignatureInfo>,
}

impl<'a> Queue<'a> {
    pub fn new(key: &'a VerifyingKey) -> Self {
        Self { key, verifier: BulkVerifier::new(key.clone()), waiting: Vec::new(), bytes: 0 }
    }

    /// Takes `file` if it is short and has a well-formed plain signature, and returns whether it did.
    ///
    /// The caller verifies any other file on its own, and that says what is wrong if anything is.
    pub fn offer(&mut self, signature_path: &Path, file: &Path) -> bool {
        let Some(waiting) = self.read(signature_path, file) else { return false };
        self.bytes += waiting.message.capacity() + waiting.signature.capacity();
        self.waiting.push(waiting);
        true
    }

    fn read(&self, signature_path: &Path, file: &Path) -> Option<Waiting> {
        // A pipe is left alone, as the caller could not read it again. So is a file called `-`, for
        // which standard input would be read.
        if !signature_path.is_file() || !file.is_file() || files::is_standard(file) {
            return None;
        }
        let Ok(Signature::Plain(key, signature)) = signature::read(signature_path, self.key, file)
        else {
            return None;
        };
        let message = files::read_up_to(file, MAX_FILE_LEN).ok()??;
        let info = key.parse(&signature).ok()?;
        let signature = reframe_signature(signature, key.scheme(), self.key.scheme());
        let signature_path = signature_path.into();
        Some(Waiting { file: file.into(), message, signature_path, signature, info })
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= MAX_BYTES
    }

    /// Verifies the files that wait, and returns them in their order.
    pub fn verify(&mut self) -> Vec<Judged> {
        let pairs = self.waiting.iter().map(|it| (&it.message, &it.signature));
        let verdicts = self.verifier.verify(pairs).collect();
        self.release(verdicts)
    }

    /// The same, and records the valid ones in `audit`.
    pub fn record(&mut self, audit: &mut Audit<Rc<Path>>) -> Vec<Judged> {
        let items = self.waiting.iter().map(|it| (&it.message, &it.signature, it.file.clone()));
        let verdicts = audit.record_many(&self.verifier, items);
        self.release(verdicts)
    }

    /// Empties the queue, and gives each file its verdict.
    fn release(&mut self, verdicts: Vec<winterleaf::Result<()>>) -> Vec<Judged> {
        self.bytes = 0;
        let mut judged = Vec::new();
        for (waiting, verdict) in self.waiting.drain(..).zip(verdicts) {
            let Waiting { file, signature_path, info, .. } = waiting;
            let verdict = verdict.map(|()| info).map_err(Failure::about(&file));
            judged.push(Judged { file, signature_path, verdict });
        }
        judged
    }
}
