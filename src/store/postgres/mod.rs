//! A ledger in PostgreSQL, from which any number of replicas lease disjoint ranges.
//!
//! The database holds only ranges of indices, under the key's id. It never sees the secret.
//!
//! ```no_run
//! use winterleaf::store::{KeyDir, postgres::Database};
//! use winterleaf::{Options, Signer};
//!
//! // Once, where the key is:
//! let (key, address) = (KeyDir::new("keys/service")?, "postgres://signer@db.example/keys");
//! Database::connect(address)?.import(&key, 1 << 18, None)?;
//! key.create_replica("replica")?;
//!
//! // On each replica, with a copy of that directory:
//! let ledger = Database::connect(address)?.into_ledger(KeyDir::new("replica")?.info()?.key_id)?;
//! let mut signer = Signer::open_replica("replica", ledger, Options::new())?;
//! # Ok::<(), winterleaf::Error>(())
//! ```
//!
//! `docs/replicas.md` is the guide to running it.
//!
//! # Closing a signer
//!
//! A signer that closes cleanly gives back the indices that it has leased and not used, even if
//! others have leased since. They count as unused again. A lease takes the lowest unused indices
//! above that signer's last lease, so those that come back below it wait for the next signer that
//! opens. When only such indices are left, a running signer fails with `StoreErrorKind::IndexCount`
//! and not with `Exhausted`: open it again.
//!
//! The key stays safe in each of these cases, but the indices are lost. `Status::last_error` of a
//! shared signer says why.
//!
//! | indices are lost if | limit |
//! | --- | --- |
//! | the process is killed or panics | by default, a lease is about a second's use, and at most 1/256 of what is left |
//! | the database does not answer | closing waits for 2 seconds, or not at all if it has not answered since a lease failed |
//! | the connection breaks during the commit, and that was not done | it is never sent again, as another replica may have used the indices since |
//! | the server has crashed and was not resumed, was restored, or has failed over | this holds for an import that is fully leased too |
//! | their import was retired | it never takes any back |
//! | their import already holds 256 separate returned ranges | indices that adjoin one of those still come back |
//!
//! # Waiting
//!
//! A lease is retried for 10 seconds, and one whose commit is in doubt is never used. A connection
//! that was dropped in silence costs about 1.5 seconds, or 4.5 in the middle of a commit. Closing
//! waits at most 2.5 seconds for a database that is down. While the database answers,
//! `Signer::remaining` is at most 2 seconds old, and `SharedSigner::status` at most 3.
//!
//! # The address
//!
//! It is a `postgres://` URL or `key=value` pairs, by libpq's rules: the last value of a parameter
//! counts, and what is left out comes from variables such as `PGPASSWORD`, `PGUSER` and
//! `PGSSLCERT`, and from `~/.pgpass` and `~/.postgresql`.
//!
//! | `sslmode` | TLS |
//! | --- | --- |
//! | none given | as `verify-full`; but no TLS to this machine, unless `sslrootcert` or `sslcert` is given |
//! | `verify-full`, `require` | the certificate and the host's name are verified; for `require`, that is stricter than libpq |
//! | `verify-ca` | the certificate must come from `sslrootcert`, and may have any name |
//! | `disable` | no TLS, so anyone on the network path can forge leases |
//! | `allow`, `prefer` | as `require` if the server offers TLS; but anyone on the path can deny that it does, so they are no safer than `disable` |
//!
//! `PGSSLMODE` can turn TLS on, and never off. A Unix socket has no TLS. Without `sslrootcert` or
//! `~/.postgresql/root.crt`, the system's roots are trusted. The server's certificate must be of
//! X.509 version 3, name the host in its `subjectAltName`, and not be that of an authority. The
//! short recipes in the PostgreSQL manual do not meet that: to `openssl x509 -req`, add `-extfile`
//! with a file that says `subjectAltName=DNS:db.example`. `sslcert` and `sslkey` give a client
//! certificate, and `sslcrl` a list of revocations.
//!
//! A parameter that cannot be honoured is refused by name: `service`, `sslpassword`, `sslcrldir`,
//! `requirepeer`, `require_auth` and `gssencmode=require` among them. Files have at most 4 MiB.
//!
//! # Servers
//!
//! Nothing is leased or imported while `fsync`, `full_page_writes` or `synchronous_commit` is off.
//! A role must be able to call `pg_control_system()`, as it can by default. The tests run against
//! PostgreSQL 15. None has run against a managed service: this table is from the vendors'
//! documents, which did not say whether that function may be called.
//!
//! | service | can it work? |
//! | --- | --- |
//! | Azure Database for PostgreSQL, flexible server | Yes: the three settings are fixed at on, and unlogged tables behave as in PostgreSQL. |
//! | Amazon RDS | It should. Leave `synchronous_commit` on, and give the RDS authority as `sslrootcert`. |
//! | Google Cloud SQL | It should, with the instance's authority as `sslrootcert`. A backup can be restored in place, so never use `--by-itself`. |
//! | Supabase | It should, with its authority as `sslrootcert`. Backups are restored in place, so never use `--by-itself`. |
//! | Amazon Aurora | With more stops. It keeps unlogged tables through a crash and restricts `pg_current_wal_lsn()`. So there winterleaf avoids that function, and asks for `resume` after every restart. A failover looks like a restart too. |
//! | Neon | No: it runs with `fsync` off, and empties unlogged tables whenever it is suspended. |
//! | Google AlloyDB | Unknown: its documents did not say. |

mod address;
mod deadline;
mod give_back;
mod import;
mod ledger;
mod memory;
mod migration;
mod row;
mod schema;
mod server;
mod session;
mod table;

use alloc::{vec, vec::Vec};
use core::{ops::Range, time::Duration};

pub use self::ledger::PostgresLedger;
use self::row::Row;
use self::schema::Catalogue;
use self::session::{Session, refusal, refusal_with};
use self::table::{Doubt, Table};
use crate::error::{Error, Result, StoreErrorKind};
use crate::ledger::KeyId;
use crate::store::advice::{Action, Remedy, extend_cause};

/// A connection to a database that holds ledgers. Its calls block, and are safe in any runtime.
///
/// Every transaction first checks that its commit will be durable: `fsync`, `full_page_writes` and
/// `synchronous_commit` are not off, and the table is logged.
///
/// A restore or a failover may forget leases, so leasing stops after one until you
/// [`retire`](Self::retire) what was left. From inside, a crash looks like a restored snapshot. So
/// it stops after a crash too, until you [`resume`](Self::resume). A clean restart needs nothing.
pub struct Database {
    session: Session,
}

/// What a database holds of one key.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Holdings {
    /// Every range that was ever imported.
    pub imported: Vec<Range<u64>>,
    /// The indices that have not been leased, or have been given back.
    pub unused: Vec<Range<u64>>,
    /// Those that may have been leased before a restore or a failover. While there are any, nothing
    /// is leased.
    pub doubtful: Vec<Range<u64>>,
    /// The ranges of an import that was interrupted. They are not leased until it is run again, and
    /// retiring loses them if they have already left their key directory.
    pub awaited: Vec<Range<u64>>,
    /// Whether some are doubtful, and a mere crash would explain them: see [`Database::resume`].
    pub can_resume: bool,
    /// See [`Database::resume_by_itself`].
    pub resumes_by_itself: bool,
}

impl Database {
    /// Connects to `address`: a `postgres://` URL, or `key=value` pairs, as libpq takes them. What
    /// it leaves out comes from libpq's variables and files, such as `PGPASSWORD` and `~/.pgpass`.
    /// A server that is restarting is waited for, for up to 10 seconds.
    ///
    /// A host other than this one needs TLS, unless the address has an `sslmode` that says
    /// otherwise. The server's certificate is always verified, against the file `sslrootcert` or
    /// else the system's roots. So is its name, except with `verify-ca`.
    pub fn connect(address: &str) -> Result<Self> {
        Ok(Self { session: Session::connect(address)? })
    }

    /// How long a transaction may take, reconnecting as often as it needs to. The default is 10 seconds.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.session.timeout = timeout;
        self
    }

    /// What the database holds of `key`.
    pub fn holdings(&mut self, key: KeyId) -> Result<Holdings> {
        self.session.run(async |transaction| {
            let table = schema::open(transaction).await?;
            let rows = table.read(key).await?;
            Ok(Holdings::new(&table, &rows))
        })
    }

    /// Lets leasing go on after a crash of the server, and returns the indices that were doubtful.
    ///
    /// You vouch that **the server only crashed**, and was not started from a backup, a snapshot or
    /// a copy of its data. If it was, indices are used twice: call [`retire`](Self::retire) instead.
    ///
    /// # Errors
    ///
    /// [`RolledBack`](StoreErrorKind::RolledBack) if anything shows that it was more than a crash.
    pub fn resume(&mut self, key: KeyId) -> Result<Vec<Range<u64>>> {
        self.session.run(async |transaction| {
            let table = schema::open(transaction).await?;
            let rows = table.lock(key).await?;
            expect_imported(&rows)?;
            if table.worst_doubt(&rows) == Doubt::Restore {
                return Err(stopped_by(Doubt::Restore).into());
            }
            // A row that is fully leased needs a sentinel too, to take indices back.
            for row in rows.iter().filter(|row| !row.has_sentinel && !row.is_retired()) {
                table.post_sentinel(row).await?;
            }
            Ok(Holdings::new(&table, &rows).doubtful)
        })
    }

    /// Sets whether every replica of `key` goes on after a crash, as if you had called
    /// [`resume`](Self::resume). It is off at first.
    ///
    /// Turn it on only if **the server is never started from a snapshot, a base backup or a copy of
    /// its data**. A failover or a restored dump still stops leasing. After it is turned off, a crash
    /// that leasing had gone on from needs a `resume`.
    pub fn resume_by_itself(&mut self, key: KeyId, on: bool) -> Result<()> {
        self.session.run(async |transaction| {
            let table = schema::open(transaction).await?;
            if on && !table.server.shows_failover {
                let detail = "this server hides its timeline, so a failover would pass for a crash; \
                              resume by hand";
                return Err(refusal(StoreErrorKind::Unsupported, detail).into());
            }
            let rows = table.lock(key).await?;
            expect_imported(&rows)?;
            for row in rows {
                table.update(key, &Row { resumes_by_itself: on, ..row }).await?;
            }
            Ok(())
        })
    }

    /// Gives up the [doubtful](Holdings::doubtful) indices for good, and returns them. Leasing goes
    /// on from whatever is imported afterwards. That includes those from before a crash, even if
    /// leasing has [resumed by itself](Self::resume_by_itself).
    ///
    /// What replicas have leased from the same imports can no longer be given back.
    ///
    /// # Errors
    ///
    /// [`Unsupported`](StoreErrorKind::Unsupported) if release 0.1.0 has made a table that this
    /// role cannot migrate. All indices outside that table have then been dealt with.
    pub fn retire(&mut self, key: KeyId) -> Result<Vec<Range<u64>>> {
        // Whoever calls this knows of a restore, so resuming by itself does not count here.
        self.give_up(key, |table, row| {
            let row = Row { resumes_by_itself: false, ..row.clone() };
            table.doubt_even_if_used_up(&row) != Doubt::None
        })
    }

    /// Gives up all indices of `key`, doubtful or not, and returns them. Call it after a restore that
    /// nothing shows, such as that of a stopped server's files, before any replica connects.
    /// It fails as [`retire`](Self::retire) does.
    pub fn retire_all(&mut self, key: KeyId) -> Result<Vec<Range<u64>>> {
        self.give_up(key, |_, _| true)
    }

    fn give_up(
        &mut self,
        key: KeyId,
        is_chosen: fn(&Table<'_>, &Row) -> bool,
    ) -> Result<Vec<Range<u64>>> {
        let retirement = self.session.run(async |transaction| {
            let table = schema::open(transaction).await?;
            let mut given_up = Vec::new();
            for mut row in table.lock(key).await? {
                if row.is_retired() || !is_chosen(&table, &row) {
                    continue;
                }
                if !row.awaited {
                    given_up.extend_from_slice(row.unused().as_slice());
                }
                row.give_up();
                table.update(key, &row).await?;
            }
            let catalogue = Catalogue::read(transaction).await?;
            Ok(Retirement { given_up, unmigrated: migration::expect_rights(&catalogue).err() })
        })?;
        let Some(cause) = retirement.unmigrated else { return Ok(retirement.given_up) };
        let addition = "this has not reached that table, so retire again once it is migrated";
        Err(extend_cause(StoreErrorKind::Unsupported, &cause, addition))
    }
}

/// What one transaction of retiring did.
struct Retirement {
    given_up: Vec<Range<u64>>,
    /// Why a table of version 1 was out of reach, if one was. It is reported only after the commit,
    /// so that the other indices are given up all the same.
    unmigrated: Option<Error>,
}

impl Holdings {
    fn new(table: &Table<'_>, all_rows: &[Row]) -> Self {
        let mut holdings = Self {
            can_resume: table.worst_doubt(all_rows) == Doubt::CrashOrRestore,
            resumes_by_itself: all_rows.iter().any(|row| row.resumes_by_itself),
            ..Self::default()
        };
        for row in all_rows {
            if row.awaited {
                holdings.awaited.push(row.range.clone());
                continue;
            }
            holdings.imported.push(row.range.clone());
            let list = match table.doubt(row) {
                Doubt::None => &mut holdings.unused,
                Doubt::CrashOrRestore | Doubt::Restore => &mut holdings.doubtful,
            };
            list.extend_from_slice(row.unused().as_slice());
        }
        holdings
    }

    /// The error that a lease would give because of the [doubtful](Self::doubtful) indices.
    pub fn problem(&self) -> Option<Error> {
        let doubt = if self.can_resume { Doubt::CrashOrRestore } else { Doubt::Restore };
        (!self.doubtful.is_empty()).then(|| stopped_by(doubt))
    }
}

fn expect_imported(rows: &[Row]) -> Result<()> {
    if rows.is_empty() { Err(schema::nothing_imported()) } else { Ok(()) }
}

/// The error of a lease that `doubt` has stopped.
fn stopped_by(doubt: Doubt) -> Error {
    if doubt == Doubt::CrashOrRestore {
        let cause = "it has crashed or was restored, and cannot tell which, so leasing has stopped";
        let remedies = vec![
            Remedy::new("If it only crashed", Action::Resume),
            Remedy::new("If it came from a backup, a snapshot or a copy", Action::Retire),
        ];
        return refusal_with(StoreErrorKind::RolledBack, cause, remedies);
    }
    let cause = "it was restored, has failed over or had its table rewritten, so some leases may \
                 be forgotten";
    let remedy = Remedy::new("To give up the indices that are in doubt", Action::Retire);
    refusal_with(StoreErrorKind::RolledBack, cause, vec![remedy])
}

opaque_debug!([] Database);
