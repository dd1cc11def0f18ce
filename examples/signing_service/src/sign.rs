//! `POST /sign`: hashing an upload as it arrives, and signing it only if all of it has.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout, timeout_at};
use winterleaf::SharedSigning;

use crate::Service;
use crate::keys::Keys;
use crate::refusal::Refusal;

/// Memory does not depend on an upload's size, so this only bounds the work for one request.
pub const MAX_UPLOAD_GIB: u64 = 8;
const MAX_UPLOAD_LEN: u64 = MAX_UPLOAD_GIB << 30;

/// An upload holds an index, so one that sends nothing for this long is ended.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

/// So is one that trickles: after its first [`IDLE_TIMEOUT`], it must keep up this mean rate.
const LEAST_BYTES_A_SECOND: u64 = 16 << 10;

/// The longest wait for an index. It outlasts the 10 seconds for which a database is retried.
const INDEX_TIMEOUT: Duration = Duration::from_secs(15);

pub async fn handle(State(service): State<Arc<Service>>, body: Body) -> Response {
    match sign(&service.keys, body).await {
        Ok(response) => response,
        Err(refusal) => {
            service.refusals.add(refusal);
            refusal.into_response()
        }
    }
}

/// Returning before `finish`, or being dropped at an `await`, costs no index.
async fn sign(keys: &Keys, body: Body) -> Result<Response, Refusal> {
    let declared_len = body.size_hint().lower();
    if declared_len > MAX_UPLOAD_LEN {
        return Err(Refusal::TooLarge);
    }
    let started = timeout(INDEX_TIMEOUT, keys.start()).await.map_err(|_| Refusal::NoIndexInTime)?;
    let (key_id, mut signing) = started?;
    hash_whole_body(body, &mut signing).await?;
    let signature = signing.finish()?;

    let index = signature.index().expect("a shared signer's key is stateful");
    let headers =
        [("winterleaf-key-id", key_id.to_string()), ("winterleaf-index", index.to_string())];
    Ok((headers, Vec::from(signature)).into_response())
}

async fn hash_whole_body(mut body: Body, signing: &mut SharedSigning) -> Result<(), Refusal> {
    let mut deadline = Instant::now() + IDLE_TIMEOUT;
    let mut received = 0;
    loop {
        let next = timeout_at(deadline, body.frame()).await.map_err(|_| Refusal::Stalled)?;
        let frame = match next {
            None => return Ok(()),
            Some(Ok(frame)) => frame,
            // A body that stops short of its length, or of its last chunk, ends with an error.
            // To take that for its end would be to sign a truncated file.
            Some(Err(_)) => return Err(Refusal::Incomplete),
        };
        // Trailers are no part of the message.
        let Some(bytes) = frame.data_ref() else { continue };
        received += bytes.len() as u64;
        if received > MAX_UPLOAD_LEN {
            return Err(Refusal::TooLarge);
        }
        signing.update(bytes);

        // Bytes earn time, but it cannot be saved up: a fast start does not pay for a slow end.
        let time_earned = Duration::from_secs_f64(bytes.len() as f64 / LEAST_BYTES_A_SECOND as f64);
        deadline = (deadline + time_earned).min(Instant::now() + IDLE_TIMEOUT);
    }
}
