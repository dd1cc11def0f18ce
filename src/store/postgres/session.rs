//! Running transactions from blocking code, with a deadline, over a connection that may break.

use alloc::{format, string::String, string::ToString, vec::Vec};
use core::sync::atomic::{AtomicBool, Ordering};
use core::{error::Error as _, fmt::Display, time::Duration};
use std::io;
use std::time::Instant;

use tokio::runtime::{Builder, Runtime};
use tokio::task::AbortHandle;
use tokio::time::timeout;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, IsolationLevel, Transaction};

use super::address::Address;
use super::deadline::{Deadline, FIRST_ALLOWANCE, Limits};
use crate::error::{Error, Result, StoreError, StoreErrorKind};
use crate::ledger::Interruption;
use crate::store::advice::{Remedy, advise};

/// A replica that stalls or vanishes inside a transaction must not keep the others from leasing.
/// No transaction of ours waits for anything but the network.
const LIMIT_IDLENESS: &str = "SET LOCAL idle_in_transaction_session_timeout = '2s'";

/// How long a call may take, unless [`Database::timeout`](super::Database::timeout) says otherwise.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// A call that is younger than this is not interrupted. A sound server ends a lease sooner, and a
/// shutdown that broke it off would lose its indices.
const GRACE: Duration = Duration::from_millis(500);

/// The pause between two attempts starts at this, and doubles up to [`LONGEST_PAUSE`].
const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

pub(super) type Attempt<T> = core::result::Result<T, Failure>;

/// Why one attempt at a transaction failed.
pub(super) enum Failure {
    /// The connection broke or the server is going or coming: trying again may help.
    Transient(String),
    /// The attempt ran out of time: trying again with a longer allowance may help.
    Late,
    /// Trying again would not help.
    Final(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Final(error)
    }
}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Self {
        // The server's limit on waiting for a lock is our allowance, so this is the same as being late.
        if error.code() == Some(&SqlState::LOCK_NOT_AVAILABLE) {
            return Self::Late;
        }
        // These classes of SQLSTATE are a broken connection, a read-only or idle transaction, a
        // rollback, a lack of resources, a standby, and a shutdown.
        const TRANSIENT_CLASSES: [&str; 6] = ["08", "25", "40", "53", "55", "57"];
        let detail = error.source().map_or(error.to_string(), |cause| format!("{error}: {cause}"));
        let io_cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
        let is_transient = match (error.code(), io_cause) {
            (Some(code), _) => TRANSIENT_CLASSES.iter().any(|class| code.code().starts_with(class)),
            (None, Some(cause)) => {
                !cause.get_ref().is_some_and(|inner| inner.is::<rustls::Error>())
            }
            (None, None) => error.is_closed(),
        };
        if is_transient {
            return Self::Transient(detail);
        }
        let what_to_check = what_to_check(&error, io_cause);
        Self::Final(refusal(StoreErrorKind::Io, format!("{detail}; {what_to_check}")))
    }
}

fn what_to_check(error: &tokio_postgres::Error, io_cause: Option<&io::Error>) -> &'static str {
    let tls_cause = io_cause.and_then(|cause| cause.get_ref()?.downcast_ref::<rustls::Error>());
    match (error.code(), tls_cause) {
        (Some(&SqlState::INVALID_PASSWORD), _) => "check the password",
        (Some(&SqlState::INSUFFICIENT_PRIVILEGE), _) => {
            "to sign, a role needs SELECT and UPDATE on the ranges; to import or resume, INSERT on \
             both tables too; and to make or migrate them, CREATE on their schema"
        }
        (Some(_), _) => "check the address and the role's rights",
        (None, Some(rustls::Error::InvalidCertificate(_))) => {
            "the server's certificate must be issued by the authority in sslrootcert, be of X.509 \
             version 3, name the host in its subjectAltName, and not be an authority itself"
        }
        (None, Some(_)) => "check the TLS settings, and that any sslkey belongs to its sslcert",
        (None, None) => {
            "check the address and its sslmode; a password comes from the address, PGPASSWORD or a \
             matching line of the password file"
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let detail = match failure {
            Failure::Transient(detail) => detail,
            Failure::Late => "it did not answer in time, or another session holds a lock".into(),
            Failure::Final(error) => return error,
        };
        refusal(
            StoreErrorKind::Io,
            format!("{detail}; check the address, and that the primary is up"),
        )
    }
}

pub(super) fn refusal(kind: StoreErrorKind, detail: impl Display) -> Error {
    StoreError::new(kind, format!("database: {detail}")).into()
}

/// A [`refusal`] that lists its remedies.
pub(super) fn refusal_with(kind: StoreErrorKind, cause: &str, remedies: Vec<Remedy>) -> Error {
    advise(kind, format!("database: {cause}"), remedies)
}

pub(super) struct Session {
    pub(super) address: Address,
    pub(super) timeout: Duration,
    connection: Option<Connection>,
    /// `None` only while it is dropped.
    runtime: Option<Runtime>,
}

struct Connection {
    client: Client,
    /// The task that owns the socket.
    driver: AbortHandle,
}

impl Drop for Connection {
    fn drop(&mut self) {
        // Left alone, it would wait for ever for the answers of a server that is gone.
        self.driver.abort();
    }
}

impl Session {
    pub(super) fn connect(address: &str) -> Result<Self> {
        let address = Address::parse(address)?;
        let runtime = Builder::new_current_thread().enable_all().build().map_err(no_resources)?;
        let mut session =
            Self { address, timeout: DEFAULT_TIMEOUT, connection: None, runtime: Some(runtime) };
        session.run(async |_| Ok(()))?;
        Ok(session)
    }

    /// Runs `work` in a transaction, again and again until its commit is confirmed or the timeout
    /// is over. Whatever an unconfirmed commit may have done stays done, and nobody learns of it.
    pub(super) fn run<T: Send>(
        &mut self,
        work: impl AsyncFn(&Transaction<'_>) -> Attempt<T> + Sync,
    ) -> Result<T> {
        self.retry(self.timeout, FIRST_ALLOWANCE, || true, work)
    }

    /// [`run`](Self::run) for `work` that must never be committed twice, and within `limit`. It
    /// tries again only after a failure that came before any commit was sent.
    pub(super) fn run_at_most_once<T: Send>(
        &mut self,
        limit: Duration,
        work: impl AsyncFn(&Transaction<'_>) -> Attempt<T> + Sync,
    ) -> Result<T> {
        let may_have_committed = AtomicBool::new(false);
        let may_retry = || !may_have_committed.load(Ordering::SeqCst);
        // A connection that was dropped in silence must leave time for a new one.
        let first_allowance = limit / 3;
        self.retry(limit.min(self.timeout), first_allowance, may_retry, async |transaction| {
            let result = work(transaction).await?;
            // `transact` sends the commit only after this has returned.
            may_have_committed.store(true, Ordering::SeqCst);
            Ok(result)
        })
    }

    /// Makes attempts at `work` until one is confirmed, `timeout` is over, or `may_retry` forbids it.
    fn retry<T: Send>(
        &mut self,
        timeout: Duration,
        first_allowance: Duration,
        may_retry: impl Fn() -> bool,
        work: impl AsyncFn(&Transaction<'_>) -> Attempt<T> + Sync,
    ) -> Result<T> {
        let interruption = Interruption::of_this_thread();
        let start = Instant::now();
        let mut allowance = first_allowance;
        let mut pause = FIRST_PAUSE;
        loop {
            let total = timeout.saturating_sub(start.elapsed());
            let grace = GRACE.saturating_sub(start.elapsed());
            let limits = Limits { allowance, total, grace };
            let failure = match self.attempt(limits, &interruption, &work) {
                Ok(result) => return Ok(result),
                Err(Failure::Final(error)) => return Err(error),
                Err(failure) => failure,
            };
            if !may_retry() || start.elapsed() + 2 * pause >= timeout {
                return Err(failure.into());
            }
            if let Failure::Late = failure {
                allowance = allowance.saturating_mul(2);
            }
            std::thread::sleep(pause);
            pause = (2 * pause).min(LONGEST_PAUSE);
        }
    }

    /// Runs `work` in one transaction. If it returns `Ok`, the commit was confirmed.
    pub(super) fn attempt<T: Send>(
        &mut self,
        limits: Limits,
        interruption: &Interruption,
        work: impl AsyncFnOnce(&Transaction<'_>) -> Attempt<T> + Send,
    ) -> Attempt<T> {
        let Self { address, connection, runtime: Some(runtime), .. } = self else {
            return Err(Error::Closed.into());
        };
        let run = || {
            runtime.block_on(async {
                let deadline = Deadline::new(limits);
                let work = transact(address, connection, &deadline, work);
                let result = deadline.enforce(interruption, work).await;
                // Nothing drives the runtime between calls. So a connection that was given up must
                // close now, or the server would keep its locks.
                tokio::task::yield_now().await;
                result
            })
        };
        // It runs on a thread of its own, as one runtime cannot be entered from within another.
        std::thread::scope(|scope| {
            let thread =
                std::thread::Builder::new().spawn_scoped(scope, run).map_err(no_resources)?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}

async fn transact<T>(
    address: &Address,
    kept: &mut Option<Connection>,
    deadline: &Deadline,
    work: impl AsyncFnOnce(&Transaction<'_>) -> Attempt<T>,
) -> Attempt<T> {
    // It is put back only after a success, so nothing is ever left half done on it.
    let mut connection = match kept.take() {
        Some(connection) => connection,
        None => open(address, deadline.allowance()).await?,
    };
    deadline.before_begin();
    let builder =
        connection.client.build_transaction().isolation_level(IsolationLevel::ReadCommitted);
    let transaction = builder.start().await?;
    let sent = Instant::now();
    // A server process that waits for a lock does not notice that we have given up on it.
    let lock_timeout = deadline.allowance().as_millis().min(i32::MAX as u128);
    transaction
        .batch_execute(&format!("{LIMIT_IDLENESS}; SET LOCAL lock_timeout = {lock_timeout}"))
        .await?;
    deadline.before_work(sent.elapsed());
    let result = work(&transaction).await?;
    deadline.before_commit();
    transaction.commit().await?;
    *kept = Some(connection);
    Ok(result)
}

/// Connects to the first server that can be reached. Each has a share of `limit`.
async fn open(address: &Address, limit: Duration) -> Attempt<Connection> {
    let share = limit / address.servers.len() as u32;
    let mut was_late = false;
    let mut last_failure = Failure::Late;
    for server in &address.servers {
        match timeout(share, server.connect(address.tls.clone())).await {
            Ok(Ok((client, driver))) => {
                return Ok(Connection { client, driver: tokio::spawn(driver).abort_handle() });
            }
            Ok(Err(error)) => last_failure = error.into(),
            Err(_) => was_late = true,
        }
        // As in libpq, a server that refuses us ends the search.
        if let Failure::Final(error) = last_failure {
            let Some(trouble) = &address.password_trouble else { return Err(error.into()) };
            let error = StoreError::new(StoreErrorKind::Io, format!("{error}; {trouble}"));
            return Err(Failure::Final(error.into()));
        }
    }
    // A server that only needs more time must get it in the next attempt.
    Err(if was_late { Failure::Late } else { last_failure })
}

pub(super) fn no_resources(cause: io::Error) -> Error {
    refusal(StoreErrorKind::Io, format!("{cause}; raise the limits on threads and open files"))
}

impl Drop for Session {
    fn drop(&mut self) {
        // A plain drop would panic in async code.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
