//! How many indices each reservation asks for.
//!
//! A commit takes ten to a thousand times as long as a signature, so a busy signer must take many
//! indices at once. But a crash loses them. So by default a reservation is as large as the signer
//! would use in a second, at the rate at which it used the last one.

use core::num::NonZeroU64;
#[cfg(feature = "std")]
use std::time::{Duration, Instant};

/// How long a reservation should last.
#[cfg(feature = "std")]
const LIFETIME: Duration = Duration::from_secs(1);

/// A reservation is at most this many times the last, so that a short burst takes few indices.
#[cfg(feature = "std")]
const GROWTH: u64 = 4;

#[derive(Debug)]
pub(super) enum Pace {
    Fixed(NonZeroU64),
    #[cfg(feature = "std")]
    Adaptive {
        last: Option<Reservation>,
    },
}

#[cfg(feature = "std")]
#[derive(Debug)]
pub(super) struct Reservation {
    count: u64,
    /// When its commit had ended. So a slow ledger is not mistaken for a low rate.
    since: Instant,
}

impl Pace {
    /// `wanted` is the user's choice. Without one, adapting needs a clock, and a ledger that takes
    /// back what is left over.
    #[cfg_attr(not(feature = "std"), allow(unused_variables))]
    pub(super) fn new(wanted: Option<NonZeroU64>, ledger_takes_back: bool) -> Self {
        match wanted {
            Some(count) => Self::Fixed(count),
            #[cfg(feature = "std")]
            None if ledger_takes_back => Self::Adaptive { last: None },
            None => Self::Fixed(NonZeroU64::MIN),
        }
    }

    /// How many to ask for, now that the last reservation is used up and the ledger has `remaining`.
    #[cfg_attr(not(feature = "std"), allow(unused_variables))]
    pub(super) fn next_count(&self, remaining: impl FnOnce() -> u64) -> NonZeroU64 {
        match self {
            Self::Fixed(count) => *count,
            #[cfg(feature = "std")]
            Self::Adaptive { last: None } => NonZeroU64::MIN,
            #[cfg(feature = "std")]
            Self::Adaptive { last: Some(last) } => {
                adapted_count(last.count, last.since.elapsed(), remaining())
            }
        }
    }

    /// Notes that the ledger has just granted `count` indices.
    #[cfg_attr(not(feature = "std"), allow(unused_variables))]
    pub(super) fn note_reservation(&mut self, count: u64) {
        #[cfg(feature = "std")]
        if let Self::Adaptive { last } = self {
            *last = Some(Reservation { count, since: Instant::now() });
        }
    }
}

/// The most indices that a default may expose to a crash, when `remaining` are left.
#[cfg(feature = "std")]
pub(crate) fn most_at_stake(remaining: u64) -> u64 {
    (remaining / 256).max(1)
}

/// The size of the reservation that follows one of `last_count` indices, which `lasted` so long.
#[cfg(feature = "std")]
fn adapted_count(last_count: u64, lasted: Duration, remaining: u64) -> NonZeroU64 {
    let for_a_lifetime = u128::from(last_count) * LIFETIME.as_nanos() / lasted.as_nanos().max(1);
    let limit = last_count.saturating_mul(GROWTH).min(most_at_stake(remaining));
    let count = u64::try_from(for_a_lifetime).map_or(limit, |count| count.min(limit));
    NonZeroU64::new(count).unwrap_or(NonZeroU64::MIN)
}

#[cfg(all(test, feature = "std"))]
mod tests {
    use super::*;

    /// The reservations of a signer that signs once in each `gap`.
    fn counts(first: u64, gap: Duration, remaining: u64) -> [u64; 6] {
        let mut count = first;
        [(); 6].map(|()| {
            count = adapted_count(count, gap * count as u32, remaining).get();
            count
        })
    }

    #[test]
    fn a_reservation_follows_the_rate_up_and_down() {
        let ms = Duration::from_millis;
        assert_eq!(counts(1, ms(600), 1 << 40), [1; 6]);
        assert_eq!(counts(1, ms(2), 1 << 40), [4, 16, 64, 256, 500, 500]);
        assert_eq!(counts(500, ms(100), 1 << 40), [10; 6]);
        assert_eq!(counts(500, ms(60_000), 1 << 40), [1; 6]);
    }

    #[test]
    fn a_reservation_is_at_most_a_256th_of_what_is_left() {
        assert_eq!(counts(1, Duration::ZERO, 10_000), [4, 16, 39, 39, 39, 39]);
        assert_eq!(counts(1, Duration::ZERO, 511), [1; 6]);
        assert_eq!(counts(1, Duration::ZERO, 0), [1; 6]);
        assert_eq!(adapted_count(u64::MAX, Duration::ZERO, u64::MAX).get(), u64::MAX / 256);
    }
}
