//! OpenTelemetry's standard variables.

use std::collections::BTreeMap;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow};
use percent_encoding::percent_decode_str;

use super::proto::{KeyValue, Resource, Value};
use crate::limits;
use crate::store::disk;
use crate::text::one_line;

/// A variable that is set. An empty one is not.
pub struct Variable {
    pub name: String,
    pub value: String,
}

impl Variable {
    pub fn named(name: &str) -> Option<Self> {
        let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
        (!value.is_empty()).then(|| Self { name: name.to_owned(), value })
    }

    /// The exporter's setting for logs, else the one for all signals.
    pub fn of_exporter(setting: &str) -> Option<Self> {
        Self::named(&format!("OTEL_EXPORTER_OTLP_LOGS_{setting}"))
            .or_else(|| Self::named(&format!("OTEL_EXPORTER_OTLP_{setting}")))
    }

    pub fn is(&self, word: &str) -> bool {
        self.value.eq_ignore_ascii_case(word)
    }

    pub fn fault(&self, advice: &str) -> anyhow::Error {
        anyhow!("{} is `{}`; {advice}", self.name, one_line(&self.value, 60))
    }

    pub fn number<T: FromStr>(&self, of: &str) -> Result<T> {
        self.value.parse().map_err(|_| self.fault(&format!("give a whole number of {of}")))
    }

    /// `a=1,b=two%20words`. An error quotes none of it, as it may hold a key.
    pub fn pairs(&self) -> Result<Vec<(String, String)>> {
        let decoded =
            |text: &str| Some(percent_decode_str(text.trim()).decode_utf8().ok()?.into_owned());
        let pair = |item: &str| {
            let (key, value) = item.split_once('=').filter(|(key, _)| !key.trim().is_empty())?;
            decoded(key).zip(decoded(value))
        };
        let items = (1..).zip(self.value.split(',')).filter(|(_, item)| !item.trim().is_empty());
        items
            .map(|(number, item): (u32, _)| {
                pair(item).with_context(|| {
                    format!(
                        "item {number} of {} is not KEY=VALUE; write a comma in a value as %2C",
                        self.name
                    )
                })
            })
            .collect()
    }

    pub fn file(&self) -> Result<Vec<u8>> {
        let bytes = disk::read(self.value.as_ref(), limits::FILE)
            .with_context(|| format!("cannot read {}, which {} names", self.value, self.name))?;
        Ok(crate::text::decode(&bytes).into_owned().into_bytes())
    }
}

pub fn max_records() -> Result<usize> {
    let set = Variable::named("OTEL_BLRP_MAX_EXPORT_BATCH_SIZE");
    set.map_or(Ok(512), |it| it.number("records"))
}

pub fn resource() -> Result<Resource> {
    let own = [
        ("service.name", Some(env!("CARGO_PKG_NAME").to_owned())),
        ("service.version", Some(env!("CARGO_PKG_VERSION").to_owned())),
        ("host.name", host_name()),
    ];
    let mut all: BTreeMap<String, String> =
        own.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
    if let Some(attributes) = Variable::named("OTEL_RESOURCE_ATTRIBUTES") {
        all.extend(attributes.pairs()?);
    }
    all.extend(
        Variable::named("OTEL_SERVICE_NAME").map(|it| ("service.name".to_owned(), it.value)),
    );
    let attributes = all.into_iter().map(|(key, value)| KeyValue::new(&key, Value::Text(value)));
    Ok(Resource { attributes: attributes.collect() })
}

#[expect(unsafe_code, reason = "the standard library cannot tell the machine's name")]
fn host_name() -> Option<String> {
    let mut name = [0u8; 256];
    // SAFETY: the call writes no more bytes than it is told that the buffer has.
    let status = unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    let name = std::ffi::CStr::from_bytes_until_nul(&name).ok().filter(|_| status == 0)?;
    Some(name.to_string_lossy().into_owned())
}
