//! Posts one request, by OTLP/HTTP's rules on retries and partial success.

use std::io::ErrorKind;
use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use jiff::Timestamp;
use prost::Message;
use serde_json::Value;
use ureq::http::header::{CONTENT_TYPE, RETRY_AFTER};
use ureq::http::{HeaderName, HeaderValue, StatusCode, Uri};

use super::address;
use super::environment::Variable;
use super::proto::{PartialSuccess, Request, Response, Status};
use crate::cli::output;
use crate::text::{decode, one_line};
use crate::{http, limits};

const DEFAULT_TIMEOUT_MS: u32 = 10_000;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// Bounds an export that has no time limit.
const MAX_ATTEMPTS: u32 = 8;
const PROTOBUF: &str = "application/x-protobuf";
const JSON: &str = "application/json";

pub struct Collector {
    /// Its address, fit to be shown.
    pub name: String,
    address: Uri,
    agent: ureq::Agent,
    headers: Vec<(HeaderName, HeaderValue)>,
    content_type: &'static str,
    /// For one request, with its retries.
    timeout: Option<Duration>,
}

enum Failure {
    /// With how long the collector asked to be left alone.
    Passing(anyhow::Error, Option<Duration>),
    Lasting(anyhow::Error),
}

fn headers() -> Result<Vec<(HeaderName, HeaderValue)>> {
    let Some(variable) = Variable::of_exporter("HEADERS") else { return Ok(Vec::new()) };
    let header = |(at, (name, value)): (usize, (String, String))| {
        (name.parse().ok().zip(value.parse().ok())).with_context(|| {
            format!("item {} of {} cannot be an HTTP header", at + 1, variable.name)
        })
    };
    variable.pairs()?.into_iter().enumerate().map(header).collect()
}

impl Collector {
    pub fn at(given: &str) -> Result<Self> {
        let address = address::resolve(given)?;
        let content_type = match Variable::of_exporter("PROTOCOL") {
            Some(it) if it.is("http/json") => JSON,
            Some(it) if !it.is("http/protobuf") => bail!(it.fault(
                "harness-host speaks only http/protobuf and http/json. Set OTEL_EXPORTER_OTLP_LOGS_PROTOCOL \
                 to one of them, and give the collector's HTTP port, usually 4318"
            )),
            _ => PROTOBUF,
        };
        if let Some(it) = Variable::of_exporter("COMPRESSION").filter(|it| !it.is("none")) {
            output::warn(
                &it.fault("harness-host does not compress, and sends the records plain")
                    .to_string(),
            );
        }
        let milliseconds = Variable::of_exporter("TIMEOUT")
            .map_or(Ok(DEFAULT_TIMEOUT_MS), |it| it.number("milliseconds"))?;
        let mut config = http::client_for(&address)
            .user_agent(concat!("harness-host/", env!("CARGO_PKG_VERSION")));
        if address.scheme_str() == Some("https") {
            config = config.tls_config(address::tls()?);
        }
        Ok(Self {
            name: address::public(&address),
            address,
            agent: config.build().new_agent(),
            headers: headers()?,
            content_type,
            timeout: (milliseconds > 0).then(|| Duration::from_millis(milliseconds.into())),
        })
    }

    pub fn send(&self, request: &Request) -> Result<PartialSuccess> {
        let body = match self.content_type {
            JSON => serde_json::to_vec(request)?,
            _ => request.encode_to_vec(),
        };
        let (began, mut attempts) = (Instant::now(), 0);
        let left = || self.timeout.map(|timeout| timeout.saturating_sub(began.elapsed()));
        loop {
            let (error, asked) = match self.attempt(&body, left()) {
                Ok(outcome) => return Ok(outcome),
                Err(Failure::Lasting(error)) => return Err(error),
                Err(Failure::Passing(error, asked)) => (error, asked),
            };
            let backoff = (FIRST_PAUSE * (1 << attempts)).mul_f64(rand::random_range(0.5..1.0));
            let pause = asked.filter(|it| !it.is_zero()).unwrap_or(backoff);
            attempts += 1;
            if attempts == MAX_ATTEMPTS || left().is_some_and(|left| pause >= left) {
                let wish = asked.map(|it| format!("; it asks for a pause of {} s", it.as_secs()));
                bail!("{error}{}", wish.unwrap_or_default());
            }
            std::thread::sleep(pause);
        }
    }

    fn attempt(&self, body: &[u8], time: Option<Duration>) -> Result<PartialSuccess, Failure> {
        let mut request = self.agent.post(&self.address).config().timeout_global(time).build();
        for (name, value) in self.headers.iter().filter(|(name, _)| name != CONTENT_TYPE) {
            request = request.header(name, value);
        }
        let mut response =
            unless_key_is_unfit(|| request.content_type(self.content_type).send(body))
                .map_err(Failure::Lasting)?
                .map_err(unreached)?;
        let bytes = (response.body_mut().with_config().limit(limits::MB as u64).read_to_vec())
            .map_err(unreached)?;
        let header = |name| response.headers().get(name).and_then(|it| it.to_str().ok());
        let (status, kind) = (response.status(), header(CONTENT_TYPE).unwrap_or_default());
        if status.is_success() {
            return self.outcome(kind, &bytes).map_err(Failure::Lasting);
        }
        let said = match serde_json::from_slice::<Value>(&bytes) {
            Ok(json) => json["message"].as_str().map(str::to_owned),
            Err(_) if kind.starts_with(PROTOBUF) => {
                Status::decode(&*bytes).ok().map(|it| it.message)
            }
            Err(_) => None,
        };
        let said = self.shown(&said.unwrap_or_else(|| decode(&bytes).into_owned()));
        let said = if said.is_empty() { said } else { format!(": {said}") };
        let advice = match status {
            StatusCode::BAD_REQUEST => {
                "; if it will never take these records, --since passes over them"
            }
            StatusCode::PAYLOAD_TOO_LARGE => "; lower OTEL_BLRP_MAX_EXPORT_BATCH_SIZE",
            _ if status.is_redirection() => "; give the address that it redirects to",
            _ => "",
        };
        let error = anyhow!("HTTP {status}{said}{advice}");
        Err(match status.as_u16() {
            429 | 502..=504 => Failure::Passing(error, header(RETRY_AFTER).and_then(pause_until)),
            _ => Failure::Lasting(error),
        })
    }

    fn outcome(&self, kind: &str, bytes: &[u8]) -> Result<PartialSuccess> {
        if kind.starts_with("text/html") && !bytes.is_empty() {
            bail!("it answered with a web page, so it is no collector");
        }
        let mut outcome = match serde_json::from_slice::<Value>(bytes) {
            Ok(json) => {
                let partial = &json["partialSuccess"];
                let rejected = &partial["rejectedLogRecords"];
                let rejected = rejected.as_i64().or_else(|| rejected.as_str()?.parse().ok());
                PartialSuccess {
                    rejected_log_records: rejected.unwrap_or(0),
                    error_message: partial["errorMessage"].as_str().unwrap_or_default().to_owned(),
                }
            }
            // Some stores answer with a plain word.
            Err(_) => Response::decode(bytes).unwrap_or_default().partial_success,
        };
        outcome.error_message = self.shown(&outcome.error_message);
        Ok(outcome)
    }

    /// A collector's complaint may repeat the key that it was given.
    fn shown(&self, said: &str) -> String {
        let values = self.headers.iter().filter_map(|(_, value)| value.to_str().ok());
        let keys = values.flat_map(str::split_whitespace).filter(|word| word.len() >= 8);
        one_line(
            &keys.fold(said.to_owned(), |text, key| text.replace(key, crate::secrets::MASK)),
            300,
        )
    }
}

/// ureq tries a client's key only as it connects, and panics if that is not the certificate's.
fn unless_key_is_unfit<T>(connect: impl FnOnce() -> T) -> Result<T> {
    let Some(key) = Variable::of_exporter("CLIENT_KEY") else { return Ok(connect()) };
    let usual = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let outcome = panic::catch_unwind(AssertUnwindSafe(connect));
    panic::set_hook(usual);
    outcome.map_err(|_| key.fault("that key cannot be used with the client's certificate"))
}

fn unreached(error: ureq::Error) -> Failure {
    use ureq::Error::{ConnectProxyFailed, ConnectionFailed, HostNotFound, Io, Timeout};
    match error {
        Timeout(_) => {
            Failure::Passing(anyhow!("no answer within OTEL_EXPORTER_OTLP_TIMEOUT"), None)
        }
        // A certificate that is refused comes as invalid data.
        Io(error) if error.kind() == ErrorKind::InvalidData => Failure::Lasting(error.into()),
        Io(error) => Failure::Passing(error.into(), None),
        HostNotFound | ConnectionFailed | ConnectProxyFailed(_) => {
            Failure::Passing(error.into(), None)
        }
        ureq::Error::Protocol(_) => {
            Failure::Lasting(anyhow!("{error}; a port for gRPC, such as 4317, takes no HTTP"))
        }
        error => Failure::Lasting(error.into()),
    }
}

/// `Retry-After` is a number of seconds, or a date.
fn pause_until(value: &str) -> Option<Duration> {
    value.trim().parse().map(Duration::from_secs).ok().or_else(|| {
        let then = jiff::fmt::rfc2822::parse(value).ok()?.timestamp();
        Some(then.duration_since(Timestamp::now()).try_into().unwrap_or_default())
    })
}
