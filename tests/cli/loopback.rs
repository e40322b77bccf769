//! An HTTP server on loopback, which a test answers for.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::Value;

pub struct Request {
    /// In lower case.
    pub head: String,
    /// Null unless it is JSON.
    pub body: Value,
    pub bytes: Vec<u8>,
    pub stream: TcpStream,
}

impl Request {
    pub fn accept(listener: &TcpListener) -> Self {
        Self::read(listener.accept().unwrap().0)
    }

    pub fn read(stream: TcpStream) -> Self {
        let (mut reader, mut head) = (BufReader::new(stream), String::new());
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(reader.read_line(&mut head).unwrap(), 0);
        }
        let head = head.to_lowercase();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut bytes = vec![0; length.unwrap().parse().unwrap()];
        reader.read_exact(&mut bytes).unwrap();
        let body = serde_json::from_slice(&bytes).unwrap_or_default();
        Self { head, body, bytes, stream: reader.into_inner() }
    }

    pub fn reply(self, status: u16, body: &str) {
        self.reply_with(status, "", body.as_bytes());
    }

    /// Each of `headers` ends with its line break.
    pub fn reply_with(mut self, status: u16, headers: &str, body: &[u8]) {
        let length = body.len();
        let head = format!(
            "HTTP/1.1 {status} X\r\n{headers}content-length: {length}\r\nconnection: close\r\n\r\n"
        );
        self.stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
    }
}

pub fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}
