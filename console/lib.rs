//! Serves the console's files, which `scripts/console build` makes in `dist/`. They hold no data, and so need no key.
//! A debug build reads them from that folder, and a release build embeds them.

use axum::{
    Router,
    extract::Path,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use rust_embed::Embed;
use tower_http::compression::CompressionLayer;

const PAGE: &str = "index.html";

#[derive(Embed)]
#[folder = "dist"]
struct Files;

/// None of its paths is that of a gRPC method.
pub fn router() -> Router {
    Router::new()
        .route("/", get(async || file(PAGE)))
        .route("/{name}", get(async |Path(name): Path<String>| file(&name)))
        .route("/assets/{name}", get(async |Path(name): Path<String>| file(&format!("assets/{name}"))))
        .layer(CompressionLayer::new())
}

fn file(path: &str) -> Response {
    let Some(file) = Files::get(path) else { return StatusCode::NOT_FOUND.into_response() };
    // It lets the page's own components add style elements, and nothing else.
    let nonce = format!("{:032x}", rand::random::<u128>());
    let policy = format!(
        "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; img-src 'self' data: blob:; \
        font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    );
    let has_hash_in_name = path.starts_with("assets/");
    let headers = [
        (header::CONTENT_TYPE, file.metadata.mimetype()),
        (header::CONTENT_SECURITY_POLICY, &policy),
        (header::CACHE_CONTROL, if has_hash_in_name { "public, max-age=31536000, immutable" } else { "no-store" }),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    match path {
        PAGE => (headers, String::from_utf8_lossy(&file.data).replace("CSP_NONCE", &nonce)).into_response(),
        _ => (headers, file.data).into_response(),
    }
}
