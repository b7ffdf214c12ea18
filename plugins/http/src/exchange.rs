//! Sends a request and reads its response, for every action.

use std::collections::BTreeMap;

use planhost_sdk::http::{Request, Response, encode};
use planhost_sdk::{Error, Json, Object, Raw, Result, json, serde_json};
use shared::encoding::{self, Encoding};

/// How many bytes of the body an `invalid-json` error carries.
const EXCERPT: usize = 4096;

pub type Headers = BTreeMap<String, String>;
pub type Query = Object;

pub fn send(
    mut request: Request,
    headers: Option<Headers>,
    query: Option<Query>,
    accepted: Option<Vec<u16>>,
) -> Result<Response> {
    for (name, value) in headers.unwrap_or_default() {
        request = request.header(&name, value);
    }
    for (name, value) in parameters(query.unwrap_or_default(), "query")? {
        request = request.query(name, value);
    }
    let response = request.send()?;
    if accepted.unwrap_or_default().contains(&response.status) {
        Ok(response)
    } else {
        response.error_for_status()
    }
}

/// `null` is no body. An object is form-encoded if `headers` say that it is.
pub fn with_body(request: Request, body: Raw, headers: Option<&Headers>) -> Result<Request> {
    let media_type = body.media_type();
    let mut bytes = body.into_bytes();
    if media_type == "application/json" {
        if bytes.trim_ascii() == b"null" {
            return Ok(request);
        }
        if headers.is_some_and(announce_a_form) {
            bytes = form(&bytes)?.into_bytes();
        }
    }
    Ok(request.header("content-type", media_type).body(bytes))
}

fn announce_a_form(headers: &Headers) -> bool {
    headers.iter().any(|(name, value)| {
        let media_type = value.split(';').next().unwrap_or_default().trim();
        name.eq_ignore_ascii_case("content-type")
            && media_type.eq_ignore_ascii_case("application/x-www-form-urlencoded")
    })
}

fn form(json: &[u8]) -> Result<String> {
    let Json::Object(fields) = serde_json::from_slice(json)? else {
        return Err(Error::new(
            "invalid-request",
            "a form's `body` is an object, or text that is already encoded",
        ));
    };
    let fields = parameters(fields, "form")?;
    let pairs: Vec<_> =
        fields.iter().map(|(name, value)| format!("{}={}", encode(name), encode(value))).collect();
    Ok(pairs.join("&"))
}

/// The names and values of a query or a form. A list repeats its name, and `null` is left out.
fn parameters(object: Object, owner: &str) -> Result<Vec<(String, String)>> {
    let mut pairs = Vec::new();
    for (name, value) in object {
        let values = if let Json::Array(values) = value { values } else { vec![value] };
        for value in values {
            match value {
                Json::Null => {}
                Json::String(text) => pairs.push((name.clone(), text)),
                Json::Bool(_) | Json::Number(_) => pairs.push((name.clone(), value.to_string())),
                Json::Array(_) | Json::Object(_) => {
                    let fix = "give text, a number, a boolean or a list of them";
                    let message = format!("the {owner}'s `{name}` holds a nested value: {fix}");
                    return Err(Error::new("invalid-request", message));
                }
            }
        }
    }
    Ok(pairs)
}

/// The values of a header that is repeated are joined with commas.
pub fn headers(response: &Response) -> Headers {
    let mut headers = Headers::new();
    for (name, value) in &response.headers {
        headers
            .entry(name.clone())
            .and_modify(|all| all.extend([", ", value]))
            .or_insert_with(|| value.clone());
    }
    headers
}

/// The body, decoded as `stated` or else as the response's `charset`.
pub fn text(response: Response, stated: Option<&'static Encoding>) -> Result<String> {
    let name = format!("the answer from {}", response.url);
    if let Some(compression) = response.compression() {
        let cause = "only sound gzip and deflate are unpacked, and only without an `Accept-Encoding` header";
        let message = format!(
            "{name} is compressed with {compression}: {cause}. http.download gives its bytes"
        );
        return Err(Error::new("invalid-response", message));
    }
    let stated = stated.or_else(|| charset(response.header("content-type")?));
    encoding::decode(response.body, stated, &name, "give its `encoding`, or use http.download")
}

/// The body as JSON. A status that stands for no content gives `null`.
pub fn json(response: Response) -> Result<Json> {
    let (url, status) = (response.url.clone(), response.status);
    if matches!(status, 204 | 205 | 304) {
        return Ok(Json::Null);
    }
    // JSON is UTF-8, and servers often state another `charset` by mistake.
    let stated = str::from_utf8(&response.body).ok().and_then(|_| encoding::named("utf-8").ok());
    let body = text(response, stated)?;
    serde_json::from_str(&body).map_err(|error| {
        let start = &body[..body.floor_char_boundary(EXCERPT)];
        Error::new("invalid-json", format!("the answer from {url} is not JSON: {error}"))
            .details(json!({"status": status, "url": url, "body": start}))
    })
}

/// A name that is no encoding states nothing, as in browsers.
fn charset(content_type: &str) -> Option<&'static Encoding> {
    let mut parameters = content_type.split(';').filter_map(|parameter| parameter.split_once('='));
    let (_, label) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
    encoding::named(label.trim_matches([' ', '"', '\''])).ok()
}
