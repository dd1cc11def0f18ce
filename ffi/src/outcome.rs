//! What a verification returns to C.

/// The header's `winterleaf_result`, which documents each value.
///
/// Half of the bits of `Valid` are set, and nearly all of the others' bits. So a few flipped bits do
/// not turn a refusal into it, and neither does a register that was cleared.
#[derive(Clone, Copy)]
#[repr(i32)]
pub enum Outcome {
    Valid = 0x3ca5_965a,
    Invalid = -1,
    BadKey = -2,
    BadScheme = -3,
    BadArgument = -4,
    ReadFailed = -5,
}
