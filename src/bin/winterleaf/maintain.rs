//! `winterleaf split` and `winterleaf recover`.

use std::path::Path;

use winterleaf::store::{KeyDir, KeyInfo, Witness};
use winterleaf::{VerifyingKey, hazmat};

use crate::args::{Recover, Split};
use crate::failure::{Failure, Result};
use crate::info::ranges;
use crate::{note, print, public_key};

pub fn split(Split { source, new }: &Split) -> Result<()> {
    let dir = KeyDir::new(&source.key)?;
    let count = source.count(dir.info()?.remaining);
    dir.split(count, new, source.witness.wanted().as_ref())?;
    let moved = ranges(&publish(new)?.unused);
    print(format_args!("moved {count} indices to {}: {moved}", new.display()))?;
    print(format_args!("{} has {} left", source.key.display(), dir.info()?.remaining))?;
    note(
        "Move the new directory to where it will sign, and keep no copy. It gets its witness there.",
    );
    Ok(())
}

/// Writes `public.pem` in a directory that was made from another.
pub fn publish(dir: &Path) -> Result<KeyInfo> {
    let info = KeyDir::new(dir)?.info()?;
    public_key::write(dir, &VerifyingKey::pinned(info.params, &info.public_key)?)?;
    Ok(info)
}

pub fn recover(args: &Recover) -> Result<()> {
    let dir = KeyDir::new(&args.dir)?;
    let before = dir.info()?;
    match &args.assume_unused {
        Some(range)
            if before.unused.iter().all(|it| it.end <= range.start || range.end <= it.start) =>
        {
            let own = ranges(&before.unused);
            return Err(Failure::new(format!("that would leave no index; choose within {own}")));
        }
        Some(range) => {
            hazmat::assume_unused(&dir, range.clone())?;
            note(
                "Destroy every earlier backup of this directory: no witness can vouch for it now.",
            );
        }
        None => {
            dir.recover(args.witness.clone().map(Witness::At).as_ref())?;
        }
    }
    let KeyInfo { remaining, unused, .. } = dir.info()?;
    let gone = before.remaining.saturating_sub(remaining);
    print(format_args!("gave up {gone} indices; {remaining} are left: {}", ranges(&unused)))
}
