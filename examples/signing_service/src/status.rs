//! `GET /status` and `GET /keys`.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use winterleaf::SharedSigner;

use crate::Service;
use crate::keys::ClosedKey;

pub async fn current_key(State(service): State<Arc<Service>>) -> Response {
    respond(describe(service.keys.current()))
}

pub async fn all_keys(State(service): State<Arc<Service>>) -> Response {
    let closed = service.keys.closed().iter().map(describe_closed);
    let open = service.keys.all().iter().map(describe);
    respond(closed.chain(open).collect())
}

fn describe_closed(key: &ClosedKey) -> Value {
    json!({
        "key_id": key.id.to_string(),
        "params": key.params.to_string(),
        "public_key": key.public.to_bytes().to_string(),
        "retired": true,
    })
}

/// The last error is left out, as it may name paths and hosts.
fn describe(signer: &SharedSigner) -> Value {
    let status = signer.status();
    json!({
        "key_id": signer.key_id().to_string(),
        "params": signer.params().to_string(),
        "public_key": signer.verifying_key().to_bytes().to_string(),
        "remaining": status.remaining,
        "ready": status.ready,
        "waiting": status.waiting,
        "streams": status.streams,
        "served": status.served,
        "abandoned": status.abandoned,
        "missed": status.missed,
        "failures": status.failures,
    })
}

fn respond(facts: Value) -> Response {
    ([(CONTENT_TYPE, "application/json")], format!("{facts}\n")).into_response()
}
