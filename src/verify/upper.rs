//! When the upper layers of an accepted signature can stand for those of another.

use crate::layer::{Layer, Layers};

/// How many levels, from the top down, are the same in two well-formed signatures of one key. The
/// bottom level, which signs the message, is not counted.
///
/// Every byte of those levels is compared: parsing has fixed their type codes by the shapes.
pub(super) fn unchanged_levels<'a, 'b>(
    signature: &impl Layers<'a>,
    accepted: &impl Layers<'b>,
) -> usize {
    let is_unchanged = |&level: &usize| {
        // The key's public seed is the same for both, so it can be left out.
        let layer = signature.layer(level, &[]);
        let known = accepted.layer(level, &[]);
        matches!((layer, known), (Ok(layer), Ok(known)) if same_upper_layer(&layer, &known))
    };
    let bottom = signature.count() - 1;
    (0..bottom).take_while(is_unchanged).count()
}

/// Whether two upper layers do exactly the same with the root of the tree below them.
fn same_upper_layer(a: &Layer<'_>, b: &Layer<'_>) -> bool {
    // Only a child's key is hashed as a message, so only with one does the randomiser count.
    let same_digest =
        a.child_key == b.child_key && (a.child_key.is_none() || a.randomizer == b.randomizer);
    let same_key = a.tree == b.tree && a.shape == b.shape && a.position.leaf == b.position.leaf;
    same_digest && same_key && a.ots == b.ots && a.path == b.path
}
