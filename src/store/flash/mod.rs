//! A key on NOR flash, through `embedded-storage`: its ledger, and if you like its secret and cache.
//!
//! Power may be cut at any moment. That loses at most the indices of two reservations.
//!
//! No word is written twice between erases, so flash with ECC will do, if its driver reports a word
//! that fails the ECC as an error of `read`. The price is two erases for the first reservation after
//! each restart.
//!
//! Depend on this crate with `default-features = false, features = ["flash"]`. Below, `flash` is your
//! driver, a `NorFlash` of `embedded-storage` 0.3. `rng` is your generator of random numbers, a
//! [`TryCryptoRng`](signature::rand_core::TryCryptoRng).
//!
//! ```
//! use winterleaf::store::flash::{FlashStore, Layout};
//! use winterleaf::{Options, Strategy, hash::Sha256, lms, tweak::Prefix};
//!
//! # include!("../../../tests/support/ram_flash.rs");
//! # fn main() -> winterleaf::Result<()> {
//! # let mut chip = RamFlash::new([0xff; 0x5000]);
//! # let mut rng = getrandom::SysRng;
//! # for _boot in 0..2 {
//! # let flash = &mut chip;
//! let layout = Layout::new(0..0x2000).secret(0x2000..0x3000).cache(0x3000..0x5000);
//! let options = Options::new().strategy(Strategy::BalancedBds { k: 3 }).memory_budget(4096);
//! let (mut store, tweak) = (FlashStore::new(flash, layout)?, Prefix::new(Sha256, 32));
//!
//! let mut key: lms::SigningKey<_, _> = if store.has_key() {
//!     store.open(tweak, options)?
//! } else {
//!     let params = "LMS_SHA256_M32_H10_W4".parse()?;
//!     lms::SigningKey::generate(params, tweak, &mut rng, options, |new| store.create(new))?
//! };
//! key.prepare()?;
//! let signature = key.sign(b"reading")?;
//! key.save_cache()?; // After making the key, and then now and again.
//! # }
//! # Ok(())
//! # }
//! ```
//!
//! # What a device needs
//!
//! The signer needs a heap, a generator of random numbers for making the key, and a hash that is
//! `Sync`. Choose a BDS strategy, and a memory budget. The signer tests its hash whenever a key is
//! made or opened, and one call of `update` then has 2,200 bytes. A slice of the wrong length,
//! which only a bug can cause, halts a release build without `std`, so keep a watchdog running.
//!
//! | region | holds | sectors | erased |
//! | --- | --- | --- | --- |
//! | ledger | the next unused index | 2 or more | each sector in turn, before and after its use |
//! | secret | the seeds, unencrypted; leave it out to keep them elsewhere | 1, or 512 bytes | when the key is made |
//! | cache | two copies of the traversal state; optional | an even number | one copy for each `save_cache()` |
//!
//! A reboot costs a step of the traversal for each index since the last `save_cache()`, and at most
//! a key generation. A flash has no witness: **never restore or clone an image of it**, and keep
//! firmware updates out of its regions.
//!
//! # Wear
//!
//! `NorFlash` allows one write to a word between erases, and a write or an erase that lost its
//! power can leave a word that is used but reads as `0xFF`. So the store writes only to sectors
//! that it has erased since the key was opened. **The first commit after each restart begins a new
//! sector, which costs two erases.** So does a commit that finds its sector full. Opening a key
//! erases nothing.
//!
//! These are the commits that a ledger takes, with sectors of 4 KiB that last 10,000 erases:
//!
//! | commits between restarts | 2 sectors | 8 sectors | 32 sectors |
//! | --- | ---: | ---: | ---: |
//! | 1 | 10,000 | 40,000 | 160,000 |
//! | 10 | 100,000 | 400,000 | 1,600,000 |
//! | no restarts: 127 to a sector | 1,270,000 | 5,080,000 | 20,320,000 |
//!
//! A commit is one signature, or as many as `Options::reserve` says; a restart loses the rest of a
//! reservation. For a device that restarts before each signature, allow
//! `2 × signatures ÷ endurance` sectors: at 10,000 erases, 2 for a key of height 10, and 7 for one
//! of height 15. The layout cannot change once the key is made. A device that keeps the key in RAM
//! while it sleeps has not restarted.
//!
//! The cache takes twice the endurance in saves. `prepare()` commits, so it can take the wait for
//! the erases out of the first signature; it also wears the flash at a start that then signs
//! nothing. A sector of the ledger that no longer takes a write or an erase is passed over, so give
//! the ledger three or more. If it keeps a record, or can be neither erased nor read, the key stops
//! signing, as an old state could come back. Each further attempt then costs a reservation.
//! `erase()` fails at a sector that it cannot blank; the old key is dead all the same, but a new
//! one needs another layout.
//!
//! # Loss of power
//!
//! | during | what is left | what to do |
//! | --- | --- | --- |
//! | a commit | the key, less at most two reservations | open it |
//! | `save_cache()` | the copy before | open the key |
//! | `create` | no key, or a whole one | ask `has_key()`, as at any start |
//! | `erase()` | the key as it was, or one that does not open, or none | call `erase()` again |
//!
//! This holds for cuts in a row too, with two exceptions for a secret that is kept elsewhere:
//!
//! - If power fails twice while the key is being made, `has_key()` can be true of a key that does
//!   not open. It has never signed, so erase the store.
//! - `erase()` cannot check records without the secret. If the ledger is damaged, as by several
//!   cuts, and power then fails during `erase()`, **the key may open at used indices. So destroy
//!   the secret first.**
//!
//! `create` refuses a flash on which `has_key()` is true, as it is for any data in the ledger after
//! its first sector. It overwrites other data in that sector and in the other regions, as a cut can
//! leave anything there.
//!
//! # What a driver must do
//!
//! On flash with ECC, a torn word can fault when it is read, and the store reads such words at the
//! next start. **The driver must turn that fault into an `Err` from `read`.** One that only copies
//! from the flash's address will crash at every start. The store takes an unreadable word for a
//! used one, and erases it in its turn.
//!
//! On an STM32G4, two bad bits in a word set `ECCD` in `FLASH_ECCR` and raise an NMI (ST's RM0440,
//! revision 9, sections 4.3.2, 4.3.5 and 4.3.7). The store has not been run on such a part. Its
//! driver must:
//!
//! 1. Handle the NMI. If `ECCD` is set, a `read` is in progress and `ADDR_ECC` lies in its range,
//!    note the failure, clear the flag and return. Treat any other NMI as before.
//! 2. Return `Err` from that `read`. Reset the flash's data cache too, as a word that is still
//!    buffered may not fault again, and the store tries a failed read twice.
//! 3. Return `Ok` for an error that was corrected (`ECCC`). An erased word can report one.
//! 4. Repair nothing. Erasing the sector of a bad word can destroy the only ledger.
//! 5. Give the whole word under one ECC as `WRITE_SIZE`, which is 8 bytes here.
//! 6. Return from `write` and `erase` only when the flash has finished, and reset the data cache
//!    after an erase. Never repeat a write that failed.
//!
//! Other families differ, so read the part's manual. The STM32H7 raises a bus fault instead;
//! Zephyr's driver masks it during the read, and then checks `DBECCERR`.

mod cache;
mod chip;
mod head;
mod log;
mod presence;
mod secret;
mod slot;
mod tombstone;

use alloc::vec::Vec;
use core::{fmt, num::NonZeroU64, ops::Range};

/// The traits that a flash driver implements.
pub use embedded_storage;
use embedded_storage::nor_flash::NorFlash;
use zeroize::Zeroizing;

use self::chip::{Chip, error};
use self::log::Log;
use crate::error::{Result, Rule, StoreErrorKind};
use crate::ledger::{KeyId, Ledger, NewKey};

/// Where on the flash a key is. The regions are whole sectors, apart from each other.
///
/// It must be the same for the life of the key: a ledger does not open in another region.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Layout {
    ledger: Range<u32>,
    secret: Range<u32>,
    cache: Range<u32>,
}

impl Layout {
    /// Only a ledger, in two sectors or more. Its wear is spread over all of them, so a device that
    /// restarts between signatures lasts longer with more.
    pub const fn new(ledger: Range<u32>) -> Self {
        Self { ledger, secret: 0..0, cache: 0..0 }
    }

    /// Keeps the secret too, which takes at most 512 bytes. Protect this region from being read out.
    pub const fn secret(self, secret: Range<u32>) -> Self {
        Self { secret, ..self }
    }

    /// Keeps the cache too, in an even number of sectors. Each half takes one copy.
    pub const fn cache(self, cache: Range<u32>) -> Self {
        Self { cache, ..self }
    }

    fn cache_halves(&self) -> [Range<u32>; 2] {
        let middle = self.cache.start.midpoint(self.cache.end);
        [self.cache.start..middle, middle..self.cache.end]
    }
}

/// A flash that may or may not hold a key. Nothing else may write to its regions, or open them.
pub struct FlashStore<F> {
    chip: Chip<F>,
    layout: Layout,
}

impl<F: NorFlash> FlashStore<F> {
    /// Checks the layout against the flash. Nothing is read yet.
    pub fn new(flash: F, layout: Layout) -> Result<Self> {
        let chip = Chip(flash);
        let [first_half, second_half] = layout.cache_halves();
        let regions = [&layout.ledger, &layout.secret, &first_half, &second_half];
        if !regions.iter().all(|region| chip.has_sectors(region)) {
            return Err(Rule::FlashSectors.into());
        }
        for (i, region) in regions.iter().enumerate() {
            let overlaps =
                |other: &&Range<u32>| region.start.max(other.start) < region.end.min(other.end);
            if regions[..i].iter().any(overlaps) {
                return Err(Rule::FlashOverlap.into());
            }
        }
        if !Log::fits::<F>(&layout.ledger) {
            return Err(Rule::FlashLedgerSize.into());
        }
        Ok(Self { chip, layout })
    }

    /// Whether a key was made here, be it whole or damaged. One whose making was cut short does not
    /// count: it never signed. One whose erasing was cut short may count until it is erased again.
    pub fn has_key(&mut self) -> bool {
        presence::has_key(&mut self.chip, &self.layout)
    }

    /// Makes the ledger of a new key, and saves its secret if the layout has a place for that.
    /// It never overwrites a key.
    pub fn create(mut self, new: NewKey<'_>) -> Result<FlashLedger<F>> {
        if self.has_key() {
            let detail = "the flash holds a key, or other data; open it, or erase it";
            return Err(error(StoreErrorKind::AlreadyExists, detail));
        }
        let Self { chip, layout } = &mut self;
        // Each sector is erased just before it is written. Erasing them all here would be worse: a
        // cut can leave anything in a sector, and in most of the ledger that passes for a damaged key.
        chip.make_blank(layout.secret.clone())?;
        chip.make_blank(layout.cache.clone())?;
        let log = Log::create(chip, layout.ledger.clone(), new.key_id(), new.capacity(), |chip| {
            secret::save(chip, &layout.secret, new.secret())
        })?;
        Ok(FlashLedger { store: self, log })
    }

    pub(crate) fn read_secret(&mut self) -> Result<Zeroizing<Vec<u8>>> {
        if self.layout.secret.is_empty() {
            return Err(Rule::FlashSecret.into());
        }
        let len = secret::claimed_len(&mut self.chip, &self.layout.secret)?;
        self.chip.read(self.layout.secret.start, len.unwrap_or(0))
    }

    pub(crate) fn check_has_key(&mut self) -> Result<()> {
        if self.has_key() {
            return Ok(());
        }
        Err(error(StoreErrorKind::NotFound, "the flash holds no key; make one"))
    }

    pub(crate) fn open_ledger(mut self, key: KeyId, capacity: u64) -> Result<FlashLedger<F>> {
        let log = Log::open(&mut self.chip, self.layout.ledger.clone(), key, capacity)?;
        Ok(FlashLedger { store: self, log })
    }

    /// Destroys the key, for good, by erasing every sector of the layout, even one that reads as
    /// blank.
    ///
    /// If it fails or loses its power, call it again. Until then the key either is as it was, or
    /// does not open.
    ///
    /// **If the secret is kept elsewhere, destroy it first.** Without it the records cannot be
    /// checked, so in a ledger that is damaged, as by several cuts, the newest may be erased before an
    /// older one. After one more cut, the key could then open at indices that it has used.
    pub fn erase(&mut self) -> Result<()> {
        // The ledger goes last, so that `has_key` stays true until the secret is wholly erased.
        self.chip.erase(self.layout.secret.clone())?;
        self.chip.erase(self.layout.cache.clone())?;
        tombstone::erase_ledger(&mut self.chip, self.layout.ledger.clone())
    }
}

/// The ledger of a [`FlashStore`].
pub struct FlashLedger<F> {
    store: FlashStore<F>,
    log: Log,
}

impl<F: NorFlash> Ledger for FlashLedger<F> {
    fn key_id(&self) -> KeyId {
        self.log.key_id()
    }

    fn remaining(&self) -> u64 {
        self.log.unused().end - self.log.unused().start
    }

    fn next_index(&self) -> Option<u64> {
        self.log.unused().next()
    }

    fn reserve(&mut self, count: NonZeroU64) -> Result<Range<u64>> {
        self.log.take(&mut self.store.chip, count.get())
    }
}

impl<F: NorFlash> FlashLedger<F> {
    /// The cache beside this ledger, in a buffer of at least `room` bytes. It is empty if there is none.
    pub(crate) fn load_cache(&mut self, room: usize) -> Vec<u8> {
        cache::load(&mut self.store.chip, self.store.layout.cache_halves(), room)
    }

    pub(crate) fn save_cache(&mut self, nodes: &[u8]) -> Result<()> {
        cache::save(&mut self.store.chip, self.store.layout.cache_halves(), nodes)
    }
}

impl<F> fmt::Debug for FlashStore<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("FlashStore").field(&self.layout).finish()
    }
}

impl<F> fmt::Debug for FlashLedger<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FlashLedger").field("unused", &self.log.unused()).finish_non_exhaustive()
    }
}
