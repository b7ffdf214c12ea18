//! `oci://REGISTRY/NAME:TAG`.

use std::fmt;
use std::str::FromStr;

use url::Url;

use crate::digest::Digest;
use crate::error::{Error, Result, refuse};

const FORM: &str = "oci://REGISTRY/NAME:TAG";

/// An artifact in a registry: `oci://REGISTRY/NAME`, then `:TAG`, `@sha256:HEX`, or both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    /// Its host and port, as written.
    pub(crate) registry: String,
    pub(crate) repository: String,
    tag: Option<String>,
    pub(crate) digest: Option<Digest>,
}

impl Reference {
    /// The same repository, at the manifest with this digest.
    pub fn at(&self, digest: Digest) -> Self {
        Self { tag: None, digest: Some(digest), ..self.clone() }
    }

    /// What to ask the registry for: the digest, or else the tag.
    pub(crate) fn version(&self) -> String {
        match (self.digest, &self.tag) {
            (Some(digest), _) => digest.to_oci(),
            (None, tag) => tag.as_deref().unwrap_or("latest").to_owned(),
        }
    }

    /// The root of the registry's API.
    pub(crate) fn api(&self, scheme: &str) -> Result<Url> {
        let host = if self.is_docker_hub() { "registry-1.docker.io" } else { &self.registry };
        Url::parse(&format!("{scheme}://{host}/v2/"))
            .map_err(|error| Error::new(format!("`{host}` is not a registry's address: {error}")))
    }

    /// The name under which `docker login` keeps the registry's login.
    pub(crate) fn login_name(&self) -> &str {
        if self.is_docker_hub() { "https://index.docker.io/v1/" } else { &self.registry }
    }

    fn is_docker_hub(&self) -> bool {
        matches!(self.registry.as_str(), "docker.io" | "index.docker.io" | "registry-1.docker.io")
    }
}

impl FromStr for Reference {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text.strip_prefix("oci://").and_then(|rest| rest.split_once('/'));
        let Some((registry, rest)) = parts else { refuse!("it does not have the form {FORM}") };
        if registry.is_empty() || !has_only(registry, ".-_:[]") {
            refuse!("REGISTRY in {FORM} is a host and a port; a login comes from `docker login`");
        }
        let (rest, digest) = match rest.split_once('@') {
            Some((rest, digest)) => (rest, Some(Digest::from_oci(digest)?)),
            None => (rest, None),
        };
        let (repository, tag) = match rest.split_once(':') {
            Some((repository, tag)) => (repository, Some(tag)),
            None => (rest, None),
        };
        if !repository.split('/').all(is_name_part) {
            refuse!(
                "`{repository}` cannot name a repository: use lower-case letters and digits, \
                 with `.`, `_`, `-` or `/` between them"
            );
        }
        if let Some(tag) = tag.filter(|tag| !is_tag(tag)) {
            refuse!("`{tag}` cannot be a tag: use 1 to 128 letters, digits, `_`, `.` or `-`");
        }
        let (registry, repository) = (registry.to_owned(), repository.to_owned());
        let reference = Self { registry, repository, tag: tag.map(str::to_owned), digest };
        reference.api("https")?;
        Ok(reference)
    }
}

fn has_only(text: &str, punctuation: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

fn is_name_part(part: &str) -> bool {
    let is_edge = |c: char| c.is_ascii_alphanumeric();
    has_only(part, "._-")
        && !part.contains(char::is_uppercase)
        && part.starts_with(is_edge)
        && part.ends_with(is_edge)
}

pub(super) fn is_tag(tag: &str) -> bool {
    (1..=128).contains(&tag.len()) && has_only(tag, "._-") && !tag.starts_with(['.', '-'])
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "oci://{}/{}", self.registry, self.repository)?;
        if let Some(tag) = &self.tag {
            write!(f, ":{tag}")?;
        }
        if let Some(digest) = self.digest {
            write!(f, "@{}", digest.to_oci())?;
        }
        Ok(())
    }
}
