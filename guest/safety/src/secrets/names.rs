//! The names of files and variables that hold secrets.

use crate::call::Call;
use crate::glob::Glob;
use crate::words::{below, fits, fits_any, is_among, name};

/// One of these is in each path that [`is_secret_file`] knows, and in the usual globs for `.env`.
pub const FILE_MENTIONS: &str = ".env /environ .dev.vars id_ key .pem .p12 .pfx .ppk .jks netrc passw pgpass .pypirc \
    credential secret account .tfstate .ssh .aws .gnupg .kube .azure .docker gcloud .npmrc hosts. \
    auth.json token rclone .s3cfg .my.cnf etc/shadow /.* /.e";
/// One of these is in each name that [`is_secret_variable`] knows.
pub const VARIABLE_MENTIONS: &str =
    "key token secret passw passph _pass _pwd credential _pat _dsn _url _uri _auth";

const ENV_FILES: &str = ".env .env.* .env-* .env_* *.env .envrc .dev.vars";
const SECRET_FILES: &str = "id_{rsa,dsa,ecdsa,ed25519}* *.key *.pem *.p12 *.pfx *.ppk *.jks \
    *.keystore [._]netrc .pgpass .htpasswd .pypirc .git-credentials credentials .credentials.json \
    credentials.{json,toml,yml,yaml} secrets.{json,toml,yml,yaml} client_secret*.json \
    service*account*.json *.tfstate .vault-token .s3cfg .my.cnf";
/// Wherever the home is.
const SECRET_PLACES: &str = ".ssh .aws .gnupg .kube .azure .password-store .config/gcloud \
    .docker/config.json .config/gh/hosts.yml .config/github-copilot/hosts.json .codex/auth.json \
    .pi/agent/auth.json opencode/auth.json .config/rclone huggingface/token etc/shadow proc/*/environ";
const PUBLIC_FILES: &str = "*{example,sample,template,.defaults,schema}* *.{dist,tpl,tmpl,pub,md} \
    *.{js,ts,mjs,py,go,rs,rb} known_hosts* authorized_keys {*cert,*chain,ca,ca-*}.pem *{public,pubkey}*";

pub fn is_env_file(path: &str) -> bool {
    fits(&name(path).to_ascii_lowercase(), ENV_FILES)
}

pub fn is_secret_file(call: &Call, path: &str) -> bool {
    let lower = path.to_ascii_lowercase();
    let is_in = |place: &str| {
        lower.contains(name(place)) && Glob::of_tool(format!("/**/{place}")).covers(&lower)
    };
    let is_public = || fits(name(&lower), PUBLIC_FILES) || is_in(".ssh/config");
    // A project's `.npmrc` is committed; the token is in the user's.
    let is_known = is_env_file(path)
        || fits(name(&lower), SECRET_FILES)
        || below(path, &call.cx.home) == Some(".npmrc")
        || SECRET_PLACES.split(' ').any(is_in);
    (is_known && !is_public() || call.is_listed(path, &call.settings.secret_files))
        && !call.is_listed(path, &call.settings.public_files)
}

pub fn is_secret_variable(call: &Call, name: &str) -> bool {
    let upper = name.to_ascii_uppercase();
    let has = |list| upper.split('_').any(|part| is_among(part, list));
    let last = upper.rsplit('_').next().unwrap_or_default();
    let holds_secret = fits(last, "*TOKEN *SECRET *PASSWORD *PASSWD PASSPHRASE APIKEY CREDENTIAL")
        || upper.contains('_') && is_among(last, "KEY PASS PWD PAT AUTH DSN CREDENTIALS")
        || has("SECRET") && !is_among(last, "NAME ID ARN FILE PATH DIR")
        || is_among(last, "URL URI") && has("DATABASE DB POSTGRES MYSQL MONGO MONGODB REDIS AMQP");
    let is_public = has("PUBLIC PUBLISHABLE CACHE") || upper == "GOOGLE_APPLICATION_CREDENTIALS";
    // A name in lower case is a script's own, such as a loop's `token`.
    (holds_secret && !is_public && upper == name || fits_any(name, &call.settings.secret_variables))
        && !fits_any(name, &call.settings.public_variables)
}
