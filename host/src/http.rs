//! What the host's HTTP clients have in common.

use std::net::IpAddr;

use ureq::config::ConfigBuilder;
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

pub fn client_for(address: &Uri) -> ConfigBuilder<AgentScope> {
    // A redirect would take a key to another server.
    let config = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0);
    if address.host().is_some_and(is_this_machine) { config.proxy(None) } else { config }
}

fn is_this_machine(host: &str) -> bool {
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host.rsplit('.').next().is_some_and(|it| it.eq_ignore_ascii_case("localhost")),
    }
}

/// The system's authorities, or those in `SSL_CERT_FILE` and `SSL_CERT_DIR`, and beside them Mozilla's, as a
/// bare container has none. Also says what could not be read, which matters only if a connection fails.
pub fn trusted() -> (TlsConfig, String) {
    let system = rustls_native_certs::load_native_certs();
    let all = system.certs.iter().chain(webpki_root_certs::TLS_SERVER_ROOT_CERTS);
    let roots: Vec<Certificate<'static>> =
        all.map(|der| Certificate::from_der(der.as_ref()).to_owned()).collect();
    let unread = system.errors.iter().map(|error| format!("; {error}")).collect();
    (TlsConfig::builder().root_certs(RootCerts::new_with_certs(&roots)).build(), unread)
}
