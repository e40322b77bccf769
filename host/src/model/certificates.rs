//! The authorities whose word a model's server is taken on.

use ureq::tls::{Certificate, RootCerts, TlsConfig};

/// The system's, or those in `SSL_CERT_FILE` and `SSL_CERT_DIR`, and beside them Mozilla's, as a bare
/// container has none. Also says what could not be read, which matters only if a connection fails.
pub fn trusted() -> (TlsConfig, String) {
    let system = rustls_native_certs::load_native_certs();
    let all = system.certs.iter().chain(webpki_root_certs::TLS_SERVER_ROOT_CERTS);
    let roots: Vec<Certificate<'static>> =
        all.map(|der| Certificate::from_der(der.as_ref()).to_owned()).collect();
    let unread = system.errors.iter().map(|error| format!("; {error}")).collect();
    (TlsConfig::builder().root_certs(RootCerts::new_with_certs(&roots)).build(), unread)
}
