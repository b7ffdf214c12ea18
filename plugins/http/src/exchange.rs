//! What the actions do alike.

use std::collections::BTreeMap;

use planhost_sdk::Result;
use planhost_sdk::http::{Request, Response};
use shared::encoding;

pub type Headers = BTreeMap<String, String>;

pub fn send(
    request: Request,
    headers: Option<Headers>,
    accepted: Option<Vec<u16>>,
) -> Result<Response> {
    let headers = headers.into_iter().flatten();
    let response =
        headers.fold(request, |request, (name, value)| request.header(&name, value)).send()?;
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

pub fn text(response: Response) -> Result<String> {
    let media_type = response.header("content-type").unwrap_or_default().to_ascii_lowercase();
    let charset =
        media_type.split(';').find_map(|parameter| parameter.trim().strip_prefix("charset="));
    // A name that is no encoding states nothing, as in browsers.
    let stated = charset.and_then(|name| encoding::named(name.trim_matches('"')).ok());
    encoding::decode(
        response.body,
        stated,
        &format!("the answer from {}", response.url),
        "use http.download",
    )
}
