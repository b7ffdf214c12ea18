//! Sends a request and reads its response, for all three actions.

use std::collections::BTreeMap;

use planhost_sdk::http::{Request, Response};
use planhost_sdk::{Error, Json, Object, Result};
use shared::encoding::{self, Encoding};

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
    for (name, value) in query.unwrap_or_default() {
        let values = if let Json::Array(values) = value { values } else { vec![value] };
        for value in values {
            request = match value {
                Json::Null => request,
                Json::String(text) => request.query(&name, text),
                Json::Bool(_) | Json::Number(_) => request.query(&name, value.to_string()),
                Json::Array(_) | Json::Object(_) => {
                    let fix = "give text, a number, a boolean or a list of them";
                    let message = format!("the query's `{name}` holds a nested value: {fix}");
                    return Err(Error::new("invalid-request", message));
                }
            };
        }
    }
    let response = request.send()?;
    if accepted.unwrap_or_default().contains(&response.status) {
        Ok(response)
    } else {
        response.error_for_status()
    }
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

/// A name that is no encoding states nothing, as in browsers.
fn charset(content_type: &str) -> Option<&'static Encoding> {
    let mut parameters = content_type.split(';').filter_map(|parameter| parameter.split_once('='));
    let (_, label) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
    encoding::named(label.trim_matches([' ', '"', '\''])).ok()
}
