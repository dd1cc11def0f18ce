//! What the operator reads on standard error: each change of key, and each key's last error.

use std::sync::Arc;
use std::time::Duration;

use winterleaf::{SharedSigner, Status};

use crate::Service;

/// Looks at the keys once a second. Logging from each request instead would miss the failures that
/// happen while nobody waits, and would let clients flood the log.
pub async fn watch(service: Arc<Service>) {
    let mut logged_key = None;
    let mut logged_failures = vec![0; service.keys.all().len()];
    loop {
        let key_id = service.keys.current().key_id();
        if logged_key != Some(key_id) {
            eprintln!("signing with key {key_id}");
            logged_key = Some(key_id);
        }
        for (signer, logged) in service.keys.all().iter().zip(&mut logged_failures) {
            let status = signer.status();
            if status.failures > *logged {
                last_error(signer, &status);
                *logged = status.failures;
            }
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

pub fn last_error(signer: &SharedSigner, status: &Status) {
    if let Some(error) = status.last_error {
        eprintln!("key {}, failure {}: {error}", signer.key_id(), status.failures);
    }
}
