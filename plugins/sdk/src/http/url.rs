//! Parses and joins URLs. The `url` crate is not used: its Unicode tables are larger than most plugins.

use std::fmt;

use crate::{Error, Result};

#[derive(Debug)]
pub struct Url {
    pub scheme: String,
    pub authority: String,
    /// The path and the query.
    pub target: String,
}

impl Url {
    pub fn parse(text: &str) -> Result<Self> {
        let invalid = |cause| Error::new("invalid-url", format!("`{text}` {cause}"));
        let (scheme, rest) = text.trim().split_once("://").unwrap_or_default();
        let scheme = scheme.to_ascii_lowercase();
        if scheme != "http" && scheme != "https" {
            return Err(invalid("does not start with http:// or https://"));
        }
        let rest = before(rest, '#');
        let (authority, target) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        if authority.contains('@') {
            return Err(Error::new(
                "invalid-url",
                "an address cannot hold credentials: use an Authorization header",
            ));
        }
        if authority.is_empty() || !authority.is_ascii() {
            return Err(invalid("needs a host name in ASCII"));
        }
        let (path, query) = target.split_at(before(target, '?').len());
        let target = escape(&(without_dots(path) + query), b"!$%&'()*+,/:;=?@[]");
        Ok(Self { scheme, authority: authority.to_ascii_lowercase(), target })
    }

    /// Where a `Location` header points.
    pub fn join(&self, location: &str) -> Result<Self> {
        let Self { scheme, authority, target } = self;
        let path = before(target, '?');
        let location = before(location.trim(), '#');
        let has_scheme = before(before(location, '?'), '/').contains(':');
        Self::parse(&match location.as_bytes() {
            _ if has_scheme => location.into(),
            [] => self.to_string(),
            [b'/', b'/', ..] => format!("{scheme}:{location}"),
            [b'/', ..] => format!("{scheme}://{authority}{location}"),
            [b'?', ..] => format!("{scheme}://{authority}{path}{location}"),
            _ => format!(
                "{scheme}://{authority}{}/{location}",
                path.rsplit_once('/').unwrap_or_default().0
            ),
        })
    }

    pub fn same_origin(&self, other: &Self) -> bool {
        self.scheme == other.scheme && self.host_and_port() == other.host_and_port()
    }

    fn host_and_port(&self) -> (&str, Option<u16>) {
        let default = if self.scheme == "https" { 443 } else { 80 };
        match self.authority.rsplit_once(':') {
            Some((host, "")) => (host, Some(default)),
            // The colons of an IPv6 address stand inside brackets.
            Some((host, port)) if !port.ends_with(']') => (host, port.parse().ok()),
            _ => (&self.authority, Some(default)),
        }
    }

    pub fn add_to_query(&mut self, name: &str, value: &str) {
        if !self.target.contains('?') {
            self.target.push('?');
        } else if !self.target.ends_with(['?', '&']) {
            self.target.push('&');
        }
        self.target += &format!("{}={}", encode(name), encode(value));
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}{}", self.scheme, self.authority, self.target)
    }
}

/// The address that `link` means on the page at `base`, without its fragment. Fails with `invalid-url`.
pub fn resolve(base: &str, link: &str) -> Result<String> {
    Ok(Url::parse(base)?.join(link)?.to_string())
}

/// Percent-encodes `text`, so that it stays one segment of a path or one value of a query.
pub fn encode(text: &str) -> String {
    escape(text, b"")
}

fn escape(text: &str, keep: &[u8]) -> String {
    let plain =
        |byte: u8| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) || keep.contains(&byte);
    text.bytes()
        .map(|byte| if plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
        .collect()
}

fn before(text: &str, mark: char) -> &str {
    text.split_once(mark).map_or(text, |(start, _)| start)
}

fn without_dots(path: &str) -> String {
    let mut segments = Vec::new();
    for segment in path.split('/').skip(1) {
        match segment {
            "." => {}
            ".." => drop(segments.pop()),
            name => segments.push(name),
        }
    }
    if path.ends_with("/.") || path.ends_with("/..") {
        segments.push("");
    }
    format!("/{}", segments.join("/"))
}
