//! A proxy on loopback in front of a test's API server. It sees each request of the program, and can make any fail.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::api::{Api, kubeconfig};
use crate::cluster::Cluster;
use crate::*;

#[derive(Clone, Debug)]
pub struct Asked {
    pub method: String,
    pub url: String,
    pub body: Value,
    /// Of the request and its answer together.
    pub bytes: usize,
    /// The status of the server's answer, or 0 if it never got the request.
    pub code: u16,
}

impl Asked {
    pub fn is_write(&self) -> bool {
        self.method != "GET" && !self.url.contains("dryRun=All") && !self.url.contains("accessreviews")
    }

    /// The name of the object that it writes.
    pub fn name(&self) -> &str {
        self.body["metadata"]["name"]
            .as_str()
            .unwrap_or_else(|| self.url.split('?').next().unwrap().rsplit('/').next().unwrap())
    }
}

pub enum Verdict {
    Pass,
    Answer(u16),
    /// A 429 that asks for a pause of so many seconds.
    RetryAfter(u8),
    /// A success that never reaches the server.
    Body(Value),
    /// The server gets the request, and the connection breaks before its answer arrives.
    LoseAnswer,
    NeverAnswer,
}

/// As good as killing the program: it gives up at once, and nothing more reaches the server.
pub const KILL: Verdict = Verdict::Answer(401);

impl Cluster {
    /// Runs the binary with `line` through a proxy. `judge` gets each request, and those before it.
    pub fn tool_through(&self, line: &str, judge: impl FnMut(&Asked, &[Asked]) -> Verdict + Send) -> (Run, Vec<Asked>) {
        let line = Vec::from_iter(line.split(' '));
        self.through(judge, |kubeconfig| self.folder.run(&[&line[..], &["--kubeconfig", kubeconfig]].concat()))
    }

    /// `work` gets the name of a kubeconfig that leads through the proxy. The proxy takes one request at a time.
    pub fn through<T>(
        &self,
        judge: impl FnMut(&Asked, &[Asked]) -> Verdict + Send,
        work: impl FnOnce(&str) -> T,
    ) -> (T, Vec<Asked>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let file = format!("proxy-{}", address.port());
        self.folder.write(&file, kubeconfig(&format!("http://{address}"), "unused").to_string());
        let (relay, is_over) = (Mutex::new((judge, Vec::new(), Api::new(&self.url, "admin"))), AtomicBool::new(false));
        let result = std::thread::scope(|scope| {
            scope.spawn(|| {
                for connection in listener.incoming().take_while(|_| !is_over.load(Ordering::SeqCst)) {
                    scope.spawn(|| serve(&connection.unwrap(), &relay));
                }
            });
            let result = catch_unwind(AssertUnwindSafe(|| work(&file)));
            is_over.store(true, Ordering::SeqCst);
            TcpStream::connect(address).unwrap();
            result
        });
        (result.unwrap(), relay.into_inner().unwrap().1)
    }
}

/// Until either side closes the connection.
fn serve(
    mut connection: &TcpStream,
    relay: &Mutex<(impl FnMut(&Asked, &[Asked]) -> Verdict, Vec<Asked>, Api)>,
) -> Option<()> {
    let mut reader = BufReader::new(connection);
    loop {
        let head = Vec::from_iter(reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()));
        let [method, url, _] = Vec::from_iter(head.first()?.split(' '))[..] else { return None };
        let headers = Vec::from_iter(head.iter().filter_map(|line| line.split_once(": ")));
        let length =
            headers.iter().find(|(name, _)| *name == "content-length").map_or(0, |(_, length)| length.parse().unwrap());
        let mut body = vec![0; length];
        reader.read_exact(&mut body).ok()?;
        let json = serde_json::from_slice(&body).unwrap_or_default();
        let mut asked = Asked { method: method.to_owned(), url: url.to_owned(), body: json, bytes: length, code: 0 };

        let (judge, log, upstream) = &mut *relay.lock().unwrap();
        // A judge that fails ends the program, which would otherwise try again for ten minutes.
        let verdict = catch_unwind(AssertUnwindSafe(|| judge(&asked, log))).unwrap_or(KILL);
        let (code, answer) = match &verdict {
            Verdict::NeverAnswer => continue,
            Verdict::Answer(code) => (*code, b"the proxy says no".to_vec()),
            Verdict::RetryAfter(_) => (429, b"too many requests".to_vec()),
            Verdict::Body(body) => (200, body.to_string().into_bytes()),
            Verdict::Pass | Verdict::LoseAnswer => {
                let passed =
                    Vec::from_iter(headers.into_iter().filter(|(name, _)| ["accept", "content-type"].contains(name)));
                let (code, answer) = upstream.exchange(method, url, &passed, body);
                (asked.code, asked.bytes) = (code, length + answer.len());
                (code, answer)
            }
        };
        log.push(asked);
        if matches!(verdict, Verdict::LoseAnswer) {
            return None;
        }
        let pause = if let Verdict::RetryAfter(seconds) = verdict {
            format!("retry-after: {seconds}\r\n")
        } else {
            String::new()
        };
        let head = format!("HTTP/1.1 {code} -\r\n{pause}content-length: {}\r\n\r\n", answer.len());
        connection.write_all(&[head.as_bytes(), &answer].concat()).ok()?;
    }
}
