//! The part of Rowcall's environment that a server's command inherits.
//!
//! Whole names, because prefixes such as `UV_` and `NPM_CONFIG_` also cover publishing tokens.

use std::ffi::OsString;

const INHERITED: &str = "PATH HOME USER LOGNAME TMPDIR TMP TEMP \
    XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR \
    LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_NUMERIC LC_TIME TZ \
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY \
    SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS \
    NPM_CONFIG_REGISTRY NPM_CONFIG_CACHE NPM_CONFIG_CAFILE NPM_CONFIG_PREFIX NPM_CONFIG_USERCONFIG NPM_CONFIG_OFFLINE \
    PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_CERT PIP_CONFIG_FILE PIP_TRUSTED_HOST \
    UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL UV_CACHE_DIR UV_CONFIG_FILE UV_NATIVE_TLS UV_OFFLINE \
    UV_PYTHON UV_PYTHON_INSTALL_DIR UV_TOOL_DIR";

/// Case is ignored, as proxy and npm variables come in both.
pub(crate) fn inherited() -> impl Iterator<Item = (OsString, OsString)> {
    std::env::vars_os().filter(|(name, _)| INHERITED.split(' ').any(|known| name.eq_ignore_ascii_case(known)))
}
