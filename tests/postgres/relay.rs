//! A relay in front of the test's server, which can break what goes through it.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use winterleaf::store::postgres::Database;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The commit is done, and its answer is lost with the connection.
    LoseAnswer,
    /// The commit is done, and its answer is kept back. The connection breaks when the relay is mended.
    HoldAnswer,
    /// Neither side is told, and nothing more goes through this connection.
    Silence,
    /// The commit is not passed on. Every connection is refused from then on.
    OutageBefore,
    /// The commit is done. Every connection is refused from then on.
    OutageAfter,
}

#[derive(Default)]
struct Plan {
    /// The fault, and how many commits pass before it.
    fault: Option<(Fault, usize)>,
    /// Whether only the commits of transactions that have updated a row count.
    counts_only_writes: bool,
    is_holding: bool,
    is_down: bool,
    swallows_everything: bool,
}

pub struct Relay {
    port: u16,
    plan: Arc<Mutex<Plan>>,
}

impl Relay {
    pub fn to(port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self { port: listener.local_addr().unwrap().port(), plan: Arc::default() };
        let plan = relay.plan.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().map(Result::unwrap) {
                let plan = plan.clone();
                std::thread::spawn(move || pass_on(client, port, &plan));
            }
        });
        relay
    }

    pub fn connect(&self) -> Database {
        Database::connect(&crate::cluster::address(self.port)).unwrap()
    }

    pub fn plan(&self, fault: Fault, commits_before: usize) {
        self.plan.lock().unwrap().fault = Some((fault, commits_before));
    }

    /// A ledger also commits whenever it counts what is left, and the fault lets that pass.
    pub fn plan_for_next_write(&self, fault: Fault) {
        self.plan.lock().unwrap().counts_only_writes = true;
        self.plan(fault, 0);
    }

    pub fn has_struck(&self) -> bool {
        self.plan.lock().unwrap().fault.is_none()
    }

    pub fn swallow_everything(&self) {
        self.plan.lock().unwrap().swallows_everything = true;
    }

    pub fn mend(&self) {
        *self.plan.lock().unwrap() = Plan::default();
    }
}

fn pass_on(mut client: TcpStream, port: u16, shared_plan: &Mutex<Plan>) -> std::io::Result<()> {
    if shared_plan.lock().unwrap().is_down {
        return Ok(());
    }
    let mut server = TcpStream::connect(("127.0.0.1", port))?;
    let mut from = server.try_clone()?;
    let mut to = client.try_clone()?;
    let is_muted = Arc::new(AtomicBool::new(false));
    let answers_are_muted = is_muted.clone();
    std::thread::spawn(move || pass_answers(&mut from, &mut to, &answers_are_muted));
    let mut has_written = false;
    let mut bytes = [0; 8192];
    while let len @ 1.. = client.read(&mut bytes)? {
        let contains = |text: &[u8]| bytes[..len].windows(text.len()).any(|it| it == text);
        has_written = contains(b"UPDATE winterleaf") || has_written && !contains(b"START TRANS");
        let mut plan = shared_plan.lock().unwrap();
        let is_commit = contains(b"COMMIT\0") && (has_written || !plan.counts_only_writes);
        let fault = match &mut plan.fault {
            Some((_, 0)) if is_commit => plan.fault.take().map(|(fault, _)| fault),
            Some((_, commits)) => {
                *commits -= usize::from(is_commit);
                None
            }
            None => None,
        };
        plan.is_down |= matches!(fault, Some(Fault::OutageBefore | Fault::OutageAfter));
        if fault == Some(Fault::Silence) || plan.swallows_everything {
            // The server's end stays open for good, with its transaction and its locks.
            std::mem::forget(server);
            return Ok(());
        }
        if fault == Some(Fault::HoldAnswer) {
            plan.is_holding = true;
            drop(plan);
            is_muted.store(true, SeqCst);
            server.write_all(&bytes[..len])?;
            crate::eventually(|| !shared_plan.lock().unwrap().is_holding);
            return client.shutdown(Shutdown::Both);
        }
        if fault.is_some() {
            client.shutdown(Shutdown::Both)?;
        }
        if fault != Some(Fault::OutageBefore) {
            server.write_all(&bytes[..len])?;
        }
    }
    server.shutdown(Shutdown::Write)
}

fn pass_answers(
    server: &mut TcpStream,
    client: &mut TcpStream,
    is_muted: &AtomicBool,
) -> std::io::Result<()> {
    let mut bytes = [0; 8192];
    while let len @ 1.. = server.read(&mut bytes)? {
        if !is_muted.load(SeqCst) {
            client.write_all(&bytes[..len])?;
        }
    }
    Ok(())
}
