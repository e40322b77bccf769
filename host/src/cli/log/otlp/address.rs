//! Where a collector is, and how the connection to it is secured.

use anyhow::{Context, Result, bail, ensure};
use ureq::http::Uri;
use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig, parse_pem};

use super::environment::Variable;
use crate::http;

const FROM_ENVIRONMENT: &str = "env";
const PATH: &str = "/v1/logs";

/// Only the variable for logs is taken as it stands. Any other address is a base.
pub fn resolve(given: &str) -> Result<Uri> {
    let Variable { name, value } = match given {
        FROM_ENVIRONMENT => Variable::of_exporter("ENDPOINT").context(
            "neither OTEL_EXPORTER_OTLP_ENDPOINT nor OTEL_EXPORTER_OTLP_LOGS_ENDPOINT is set",
        )?,
        _ => Variable { name: "--otlp".to_owned(), value: given.trim().to_owned() },
    };
    let (base, query) = value.split_at(value.find('?').unwrap_or(value.len()));
    let base = base.trim_end_matches('/');
    let whole = match name.contains("_LOGS_") {
        true => value.clone(),
        false => format!("{}{PATH}{query}", base.strip_suffix(PATH).unwrap_or(base)),
    };
    let is_http = |it: &Uri| {
        matches!(it.scheme_str(), Some("http" | "https"))
            && it.host().is_some_and(|it| !it.is_empty())
    };
    whole.parse().ok().filter(is_http).with_context(|| {
        format!("{name} needs an address that begins with http:// or https://, such as http://localhost:4318")
    })
}

/// Without the password or the key that it may hold.
pub fn public(address: &Uri) -> String {
    let authority = address.authority().map_or("", |it| it.as_str());
    let server = authority.rsplit('@').next().unwrap_or_default();
    format!("{}://{server}{}", address.scheme_str().unwrap_or_default(), address.path())
}

fn certificates(variable: &Variable) -> Result<Vec<Certificate<'static>>> {
    let certificate = |item| if let Ok(PemItem::Certificate(it)) = item { Some(it) } else { None };
    let found: Vec<_> = parse_pem(&variable.file()?).filter_map(certificate).collect();
    ensure!(!found.is_empty(), variable.fault("that file holds no certificate in PEM form"));
    Ok(found)
}

pub fn tls() -> Result<TlsConfig> {
    let roots = match Variable::of_exporter("CERTIFICATE") {
        Some(variable) => RootCerts::new_with_certs(&certificates(&variable)?),
        None => http::trusted().0.root_certs().clone(),
    };
    let own = match ["CLIENT_CERTIFICATE", "CLIENT_KEY"].map(Variable::of_exporter) {
        [Some(chain), Some(key)] => {
            let parsed = PrivateKey::from_pem(&key.file()?)
                .map_err(|_| key.fault("that file holds no unencrypted key in PEM form"))?;
            Some(ClientCert::new_with_certs(&certificates(&chain)?, parsed))
        }
        [Some(one), None] | [None, Some(one)] => {
            bail!("{} is set, and a client needs both its certificate and its key", one.name)
        }
        [None, None] => None,
    };
    Ok(TlsConfig::builder().root_certs(roots).client_cert(own).build())
}
