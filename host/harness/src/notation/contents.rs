//! How the contents of a file or an HTTP body are written.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value as Json, json};

use super::{DATE, MATCH, decode, tagged};
use crate::error::{Problem, refuse};

const BYTES: &str = "base64";

/// Whether contents are written as the JSON document that they hold.
pub fn is_document(written: &Json) -> bool {
    !written.is_string() && [BYTES, MATCH, DATE].iter().all(|key| tagged(written, key).is_none())
}

/// The contents of a file or a body: text as it is, `{ base64 = … }`, or a JSON document.
pub fn contents(written: &Json) -> Result<Vec<u8>, Problem> {
    if let Some(encoded) = tagged(written, BYTES) {
        let Some(encoded) = encoded.as_str() else { refuse!("`{BYTES}` takes text") };
        let encoded: String = encoded.split_ascii_whitespace().collect();
        return BASE64
            .decode(encoded)
            .map_err(|error| Problem::from(error).at(format_args!("`{BYTES}`")));
    }
    Ok(match decode(written)? {
        Json::String(text) if !is_document(written) => text.into_bytes(),
        document => document.to_string().into_bytes(),
    })
}

/// Contents as text where they are text, else as `{ base64 = … }`.
pub fn from_contents(bytes: &[u8]) -> Json {
    str::from_utf8(bytes).map_or_else(|_| json!({ BYTES: to_base64(bytes) }), Json::from)
}

pub fn to_base64(bytes: &[u8]) -> String {
    BASE64.encode(bytes)
}
