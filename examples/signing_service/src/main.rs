//! An HTTP service that signs uploads. `docs/services.md` explains its choices.
//!
//! ```text
//! cargo run --release -p signing_service -- KEYDIR [127.0.0.1:8391] [--next KEYDIR]...
//! curl -X POST -T firmware.bin --fail -o firmware.bin.sig 127.0.0.1:8391/sign
//! ```
//!
//! | route | its answer |
//! | --- | --- |
//! | `POST /sign` | the signature of up to 8 GiB, with the headers `winterleaf-key-id` and `winterleaf-index` |
//! | `GET /status` | the current key and its counts, as JSON |
//! | `GET /keys` | the same for every key, so that verifiers can have the next ones in advance |
//! | `GET /metrics` | the counts, in Prometheus' text format |
//!
//! It signs for anybody who can reach it. Put it behind a proxy that authenticates clients, and
//! that limits their connections and the time that they take over their headers.

mod args;
mod keys;
mod log;
mod metrics;
mod open;
mod refusal;
mod sign;
mod status;
mod stop;

use std::error::Error;
use std::process::ExitCode;
use std::sync::Arc;

use axum::routing::{get, post};
use tokio::net::TcpListener;

use crate::args::Args;
use crate::keys::Keys;
use crate::refusal::RefusalCounts;

/// What all requests share.
struct Service {
    keys: Keys,
    refusals: RefusalCounts,
}

fn main() -> ExitCode {
    // `process::exit` would skip the destructors that give unused indices back.
    if let Err(error) = run() {
        eprintln!("error: {error}");
        return ExitCode::from(2);
    }
    ExitCode::SUCCESS
}

fn run() -> Result<(), Box<dyn Error>> {
    let args = Args::parse()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let listener = runtime.block_on(TcpListener::bind(&args.address));
    let listener =
        listener.map_err(|cause| format!("cannot listen on {}: {cause}", args.address))?;
    let signers = open::all(&args.key_dirs)?;

    // A signer takes its first index when it is shared, so signals must be caught before that.
    let stop_signal = stop::catch_signals(&runtime)?;
    let keys = Keys::share(signers)?;
    let service = Arc::new(Service { keys, refusals: RefusalCounts::default() });
    let routes = axum::Router::new()
        .route("/sign", post(sign::handle))
        .route("/status", get(status::current_key))
        .route("/keys", get(status::all_keys))
        .route("/metrics", get(metrics::handle))
        .with_state(service.clone());

    println!("listening on {}", listener.local_addr()?);
    runtime.spawn(log::watch(service.clone()));
    runtime.block_on(stop::serve_until(stop_signal, listener, routes))?;

    // The order matters. Dropping the runtime drops each stalled upload, which returns its index to
    // the signer. Only then does the signer close, and give all that it holds back to the ledger.
    drop(runtime);
    service.keys.close()
}
