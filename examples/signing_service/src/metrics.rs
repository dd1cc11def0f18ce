//! `GET /metrics`, in version 0.0.4 of Prometheus' text format.
//!
//! The format wants all samples of a metric together, after its `HELP` and `TYPE`. No text here has
//! a backslash, a quotation mark or a line feed, so nothing needs escaping.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use winterleaf::Status;

use crate::Service;
use crate::refusal::Refusal;

/// A metric that has one sample for each key.
struct KeyMetric {
    name: &'static str,
    help: &'static str,
    read: fn(&Status) -> u64,
}

const KEY_METRICS: [KeyMetric; 8] = [
    KeyMetric {
        name: "winterleaf_remaining_signatures",
        help: "Signatures that the key has left.",
        read: |status| status.remaining,
    },
    KeyMetric {
        name: "winterleaf_ready_signatures",
        help: "Signatures that are prepared.",
        read: |status| status.ready as u64,
    },
    KeyMetric {
        name: "winterleaf_waiting_requests",
        help: "Requests that are waiting for an index.",
        read: |status| status.waiting as u64,
    },
    KeyMetric {
        name: "winterleaf_open_uploads",
        help: "Uploads that hold an index.",
        read: |status| status.streams as u64,
    },
    KeyMetric {
        name: "winterleaf_served_total",
        help: "Requests that got an index.",
        read: |status| status.served,
    },
    KeyMetric {
        name: "winterleaf_abandoned_total",
        help: "Uploads that ended unsigned, and returned their index.",
        read: |status| status.abandoned,
    },
    KeyMetric {
        name: "winterleaf_missed_total",
        help: "Requests that found no signature prepared.",
        read: |status| status.missed,
    },
    KeyMetric {
        name: "winterleaf_failures_total",
        help: "Failures of the signer or its store.",
        read: |status| status.failures,
    },
];

pub async fn handle(State(service): State<Arc<Service>>) -> impl IntoResponse {
    let signers = service.keys.all();
    let statuses = Vec::from_iter(signers.iter().map(|signer| (signer.key_id(), signer.status())));
    let mut text = String::new();
    for KeyMetric { name, help, read } in KEY_METRICS {
        text += &heading(name, help);
        for (key_id, status) in &statuses {
            text += &format!("{name}{{key_id=\"{key_id}\"}} {}\n", read(status));
        }
    }

    let name = "winterleaf_refusals_total";
    text += &heading(name, "Requests that were answered without a signature.");
    for refusal in Refusal::ALL {
        let count = service.refusals.get(refusal);
        text += &format!("{name}{{reason=\"{}\"}} {count}\n", refusal.reason());
    }
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}

/// By Prometheus' convention, counters and only counters have names that end in `_total`.
fn heading(name: &str, help: &str) -> String {
    let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
    format!("# HELP {name} {help}\n# TYPE {name} {kind}\n")
}
