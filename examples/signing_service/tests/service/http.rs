//! An HTTP client that can stop anywhere in an upload. `benches/service.rs` uses this too.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

/// A service that hangs fails the test after this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// How the end of a body is marked.
#[derive(Clone, Copy)]
pub enum Framing {
    Length(u64),
    Chunked,
}

pub struct Response {
    pub code: u16,
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }
}

pub struct Connection {
    pub stream: BufReader<TcpStream>,
}

impl Connection {
    pub fn open(address: &str) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self { stream: BufReader::new(stream) }
    }

    pub fn get(&mut self, path: &str) -> Response {
        self.send(format!("GET {path} HTTP/1.1\r\nhost: localhost\r\n\r\n").as_bytes());
        self.response()
    }

    pub fn sign(&mut self, message: &[u8]) -> Response {
        let head = upload_head(Framing::Length(message.len() as u64), "");
        self.send(&[head.as_bytes(), message].concat());
        self.response()
    }

    /// Asks whether it may upload. The service answers 100 once the upload holds an index.
    pub fn ask_to_upload(&mut self, framing: Framing) -> Response {
        self.send(upload_head(framing, "expect: 100-continue\r\n").as_bytes());
        self.response()
    }

    /// Starts an upload, and sends `part` of its body.
    pub fn start_upload(&mut self, framing: Framing, part: &[u8]) {
        assert_eq!(self.ask_to_upload(framing).code, 100);
        match framing {
            Framing::Length(_) => self.send(part),
            Framing::Chunked => self.send_chunk(part),
        }
    }

    /// An empty chunk ends the body.
    pub fn send_chunk(&mut self, bytes: &[u8]) {
        let size = format!("{:x}\r\n", bytes.len());
        self.send(&[size.as_bytes(), bytes, b"\r\n"].concat());
    }

    pub fn send(&mut self, bytes: &[u8]) {
        self.stream.get_mut().write_all(bytes).unwrap();
    }

    pub fn response(&mut self) -> Response {
        let mut lines = self.stream.by_ref().lines().map(Result::unwrap);
        // The first line is like `HTTP/1.1 200 OK`.
        let code = lines.next().expect("a response")[9..12].parse().unwrap();
        let mut headers = HashMap::new();
        for line in lines.take_while(|line| !line.is_empty()) {
            let (name, value) = line.split_once(": ").unwrap();
            headers.insert(name.to_owned(), value.to_owned());
        }
        let len = headers.get("content-length").map_or(0, |len| len.parse().unwrap());
        let mut body = vec![0; len];
        self.stream.read_exact(&mut body).unwrap();
        Response { code, headers, body }
    }
}

fn upload_head(framing: Framing, more_headers: &str) -> String {
    let framing = match framing {
        Framing::Length(len) => format!("content-length: {len}"),
        Framing::Chunked => "transfer-encoding: chunked".into(),
    };
    format!("POST /sign HTTP/1.1\r\nhost: localhost\r\n{framing}\r\n{more_headers}\r\n")
}
