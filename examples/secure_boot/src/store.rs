//! The four variables, and the signed updates that change them.

use winterleaf::lms;

use crate::refusal::Refusal;

/// Neither this nor the label of images is a prefix of the other, so no signature serves as both.
const LABEL: &[u8] = b"winterleaf secure boot: update\0";

pub type PlatformId = [u8; 16];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variable {
    /// The owner's one key, which may update every variable.
    Pk,
    /// The keys that may update db and dbx.
    Kek,
    /// The vendors whose images may run.
    Db,
    /// What is revoked, whatever KEK and db say.
    Dbx,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Append,
    Replace,
}

/// A vendor's two keys. db lists them as one, so halves from two vendors never make a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DualKey {
    pub classical: ed25519_dalek::VerifyingKey,
    pub hash_based: lms::VerifyingKey,
}

impl DualKey {
    pub fn entry(&self) -> Entry {
        Entry::Vendor(Box::new(self.clone()))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    /// An HSS key. PK and KEK hold nothing else, or breaking Ed25519 would be enough to rewrite db.
    Root(lms::VerifyingKey),
    Vendor(Box<DualKey>),
    Classical(ed25519_dalek::VerifyingKey),
    /// The LMS public key of a lower tree, as an HSS signature carries it.
    Subtree(Vec<u8>),
    /// The SHA-256 of an image.
    Image([u8; 32]),
}

impl Entry {
    fn fits(&self, variable: Variable) -> bool {
        match self {
            Self::Root(_) => variable != Variable::Db,
            Self::Vendor(_) => variable == Variable::Db,
            Self::Classical(_) | Self::Subtree(_) | Self::Image(_) => variable == Variable::Dbx,
        }
    }

    /// With a tag and a length, two lists of entries never have the same bytes.
    fn encode(&self) -> Vec<u8> {
        let (tag, body) = match self {
            Self::Root(key) => (0, key.to_bytes().as_ref().to_vec()),
            Self::Vendor(key) => {
                (1, [key.classical.as_bytes(), key.hash_based.to_bytes().as_ref()].concat())
            }
            Self::Classical(key) => (2, key.as_bytes().to_vec()),
            Self::Subtree(key) => (3, key.clone()),
            Self::Image(digest) => (4, digest.to_vec()),
        };
        [&[tag][..], &(body.len() as u64).to_be_bytes(), &body].concat()
    }
}

#[derive(Clone, Debug)]
pub struct Update {
    pub platform: PlatformId,
    pub variable: Variable,
    pub operation: Operation,
    pub counter: u64,
    pub entries: Vec<Entry>,
}

impl Update {
    pub fn signed_bytes(&self) -> Vec<u8> {
        let action = [self.variable as u8, self.operation as u8];
        let mut bytes = [LABEL, &self.platform, &action, &self.counter.to_be_bytes()].concat();
        bytes.extend(self.entries.iter().flat_map(Entry::encode));
        bytes
    }
}

#[derive(Clone, Debug)]
pub struct SignedUpdate {
    pub update: Update,
    /// Only a claim, until it is found in PK or KEK and the signature verifies.
    pub signer: lms::VerifyingKey,
    pub signature: Vec<u8>,
}

/// A device must keep this where it cannot be rolled back, and write each update atomically.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Store {
    platform: PlatformId,
    entries: [Vec<Entry>; 4],
    /// The counters outlive the entries and the keys, so emptying a variable revives no old update.
    next_counters: [u64; 4],
}

impl Store {
    /// The factory installs the first PK. Every later change is signed.
    pub fn new(platform: PlatformId, pk: lms::VerifyingKey) -> Self {
        let entries = [vec![Entry::Root(pk)], vec![], vec![], vec![]];
        Self { platform, entries, next_counters: [0; 4] }
    }

    pub fn holds(&self, variable: Variable, entry: &Entry) -> bool {
        self.entries[variable as usize].contains(entry)
    }

    /// An update with this platform's id and the counter that is due, for an authority to sign.
    pub fn next_update(
        &self,
        variable: Variable,
        operation: Operation,
        entries: Vec<Entry>,
    ) -> Update {
        let counter = self.next_counters[variable as usize];
        Update { platform: self.platform, variable, operation, counter, entries }
    }

    /// Applies all of the update, or changes nothing.
    pub fn apply(&mut self, signed: &SignedUpdate) -> Result<(), Refusal> {
        let Update { platform, variable, operation, counter, ref entries } = signed.update;
        if platform != self.platform {
            return Err(Refusal::OtherPlatform);
        }
        self.authenticate(signed)?;

        // The counter rises by exactly one. With gaps, a courier could drop a revocation and deliver
        // the rest, and a KEK could freeze dbx for good by jumping to the highest number.
        let expected = self.next_counters[variable as usize];
        let wrong_counter = Refusal::Counter { expected, actual: counter };
        if counter != expected {
            return Err(wrong_counter);
        }
        let following = counter.checked_add(1).ok_or(wrong_counter)?;
        if !entries.iter().all(|entry| entry.fits(variable)) {
            return Err(Refusal::Contents);
        }

        let mut after = self.clone();
        after.next_counters[variable as usize] = following;
        let held = &mut after.entries[variable as usize];
        if operation == Operation::Replace {
            held.clear();
        }
        held.extend_from_slice(entries);

        // Whatever the update was, there must still be exactly one PK, and it must not be revoked.
        let [pk] = after.entries[Variable::Pk as usize].as_slice() else {
            return Err(Refusal::Contents);
        };
        if after.holds(Variable::Dbx, pk) {
            return Err(Refusal::RevokesPk);
        }
        *self = after;
        Ok(())
    }

    fn authenticate(&self, signed: &SignedUpdate) -> Result<(), Refusal> {
        let SignedUpdate { update, signer, signature } = signed;
        let root = Entry::Root(signer.clone());
        // A KEK can write dbx, so dbx must not bind the PK, or a KEK could lock the owner out.
        // A PK is revoked by replacing it.
        if !self.holds(Variable::Pk, &root) {
            let delegated = matches!(update.variable, Variable::Db | Variable::Dbx);
            if !(delegated && self.holds(Variable::Kek, &root)) {
                return Err(Refusal::NoAuthority);
            }
            self.check_not_revoked(signer, Some(signature))?;
        }
        signer.verify(&update.signed_bytes(), signature).map_err(|_| Refusal::BadSignature)
    }

    /// Looks in dbx for an HSS key, and for each tree that its signature passes through.
    pub fn check_not_revoked(
        &self,
        key: &lms::VerifyingKey,
        signature: Option<&[u8]>,
    ) -> Result<(), Refusal> {
        if self.holds(Variable::Dbx, &Entry::Root(key.clone())) {
            return Err(Refusal::RevokedKey);
        }
        let Some(signature) = signature else { return Ok(()) };
        for tree in subtrees(key, signature) {
            if self.holds(Variable::Dbx, &Entry::Subtree(tree.to_vec())) {
                return Err(Refusal::RevokedSubtree);
            }
        }
        Ok(())
    }
}

/// The lower trees that a signature names, top first. If it lies or is malformed it cannot verify,
/// so they may be read before it is verified.
pub fn subtrees<'a>(key: &lms::VerifyingKey, signature: &'a [u8]) -> Vec<&'a [u8]> {
    key.parse(signature).map(|parsed| parsed.subtree_keys().collect()).unwrap_or_default()
}
