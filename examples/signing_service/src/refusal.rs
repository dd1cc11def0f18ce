//! Why a request gets no signature, and what its client is told.

use std::sync::atomic::{AtomicU64, Ordering};

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use winterleaf::Error;

use crate::sign::MAX_UPLOAD_GIB;

/// None holds the signer's error, which may name paths and hosts. That goes to the log.
#[derive(Clone, Copy)]
pub enum Refusal {
    Incomplete,
    Stalled,
    TooLarge,
    Busy,
    NoIndexInTime,
    Exhausted,
    SignerFailed,
}

impl Refusal {
    pub const ALL: [Self; 7] = [
        Self::Incomplete,
        Self::Stalled,
        Self::TooLarge,
        Self::Busy,
        Self::NoIndexInTime,
        Self::Exhausted,
        Self::SignerFailed,
    ];

    /// Its label in the metrics.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Incomplete => "incomplete",
            Self::Stalled => "stalled",
            Self::TooLarge => "too_large",
            Self::Busy => "busy",
            Self::NoIndexInTime => "no_index_in_time",
            Self::Exhausted => "exhausted",
            Self::SignerFailed => "signer_failed",
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error {
            Error::Busy => Self::Busy,
            Error::Exhausted => Self::Exhausted,
            _ => Self::SignerFailed,
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (code, text): (_, &str) = match self {
            Self::Incomplete => {
                (StatusCode::BAD_REQUEST, "the upload is incomplete; send it again")
            }
            Self::Stalled => (StatusCode::REQUEST_TIMEOUT, "the upload stalled; send it again"),
            Self::TooLarge => {
                (StatusCode::PAYLOAD_TOO_LARGE, &format!("the limit is {MAX_UPLOAD_GIB} GiB"))
            }
            Self::Busy => (StatusCode::TOO_MANY_REQUESTS, "the signer is busy; try again later"),
            Self::NoIndexInTime => {
                (StatusCode::SERVICE_UNAVAILABLE, "no index was ready; try again later")
            }
            Self::Exhausted => (StatusCode::SERVICE_UNAVAILABLE, "the key is exhausted"),
            Self::SignerFailed => (StatusCode::SERVICE_UNAVAILABLE, "signing failed; see the log"),
        };
        (code, format!("{text}\n")).into_response()
    }
}

#[derive(Default)]
pub struct RefusalCounts([AtomicU64; Refusal::ALL.len()]);

impl RefusalCounts {
    pub fn add(&self, refusal: Refusal) {
        self.0[refusal as usize].fetch_add(1, Ordering::Relaxed);
    }

    pub fn get(&self, refusal: Refusal) -> u64 {
        self.0[refusal as usize].load(Ordering::Relaxed)
    }
}
