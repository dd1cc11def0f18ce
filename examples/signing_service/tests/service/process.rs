//! The example as a child process, and its keys. `benches/load.rs` uses this too.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use winterleaf::store::{KeyDir, Witness};
use winterleaf::{Options, Signer, VerifyingKey};

use crate::http::{Connection, Response};

pub struct Key {
    pub dir: PathBuf,
    pub id: String,
    pub public: VerifyingKey,
}

impl Key {
    /// Makes the key in `scratch/name`, with its witness in `scratch/witnesses`.
    pub fn create(scratch: &Path, name: &str, set: &str) -> Self {
        let dir = scratch.join(name);
        let options = Options::new().witness(Witness::At(scratch.join("witnesses")));
        let signer = Signer::create_with(&dir, set.parse().unwrap(), options).unwrap();
        Self { dir, id: signer.key_id().to_string(), public: signer.verifying_key() }
    }

    /// Checks that `response` is this key's signature of `message`, and returns its index.
    pub fn check(&self, message: &[u8], response: &Response) -> u64 {
        assert_eq!(response.code, 200, "{}", response.text());
        self.public.verify(message, &response.body).unwrap();
        self.check_headers(response)
    }

    /// Checks that the headers name this key and the signature's index, and returns that.
    pub fn check_headers(&self, response: &Response) -> u64 {
        let index = self.public.parse(&response.body).unwrap().index.unwrap();
        assert_eq!(response.headers["winterleaf-key-id"], self.id);
        assert_eq!(response.headers["winterleaf-index"], index.to_string());
        index
    }

    /// Checks that each index is either in the ledger or among those `received`, and only once.
    pub fn assert_no_index_is_repeated_or_lost(&self, received: &[u64]) {
        let info = KeyDir::new(&self.dir).unwrap().info().unwrap();
        let mut indices = received.to_vec();
        indices.extend(info.unused.into_iter().flatten());
        indices.sort_unstable();
        assert!(indices.windows(2).all(|pair| pair[0] != pair[1]), "an index was repeated");
        assert_eq!(indices.len() as u64, info.params.capacity(), "an index was lost");
    }
}

pub struct Service {
    pub process: Child,
    pub address: String,
}

impl Service {
    /// The command that serves `keys` on a free port of this machine.
    pub fn command(keys: &[&Key]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_signing_service"));
        command.arg(&keys[0].dir).arg("127.0.0.1:0");
        for next in &keys[1..] {
            command.arg("--next").arg(&next.dir);
        }
        command.env_remove("WINTERLEAF_DATABASE").env_remove("WINTERLEAF_PASSPHRASE");
        command
    }

    pub fn start(keys: &[&Key]) -> Self {
        let mut command = Self::command(keys);
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut line).unwrap();
        match line.trim_end().strip_prefix("listening on ") {
            Some(address) => Self { process, address: address.into() },
            None => panic!("it did not start: {:?}", process.wait_with_output()),
        }
    }

    pub fn connect(&self) -> Connection {
        Connection::open(&self.address)
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_slice(&self.connect().get(path).body).unwrap()
    }

    /// Sends the signal of that `name`, such as `TERM`.
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.process.id());
        assert!(Command::new("sh").arg("-c").arg(kill).status().unwrap().success());
    }

    /// Waits for a successful exit, and returns the log.
    pub fn wait(mut self) -> String {
        let mut log = String::new();
        self.process.stderr.take().unwrap().read_to_string(&mut log).unwrap();
        assert!(self.process.wait().unwrap().success(), "{log}");
        log
    }

    pub fn terminate(self) -> String {
        self.signal("TERM");
        self.wait()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
