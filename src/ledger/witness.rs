//! Where a witness is kept. It is public as `store::Witness`, and here for the options' sake.

/// Where a key directory keeps its witness: a second record of its unused indices, which catches a
/// restored or copied directory. Keep it out of the key's backups.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Witness {
    /// Nowhere. Nothing will notice if an older state of the directory comes back.
    None,
    /// In `$XDG_STATE_HOME/winterleaf`, which by default is `~/.local/state/winterleaf`, or is under
    /// `%LOCALAPPDATA%` where that is set.
    StateDirectory,
    /// In this directory, which many keys can share.
    At(std::path::PathBuf),
}
