//! Where a plugin is published.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use planhost_plan::text::is_harmful;
use url::Url;

use crate::error::{Error, Result, refuse};
use crate::net;
use crate::registry::Reference;

/// Where a plugin is published.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// `oci://REGISTRY/NAME:TAG`.
    Registry(Reference),
    /// `https://…`, or `http://…` on loopback.
    Url(Url),
    /// A path.
    File(PathBuf),
}

impl Source {
    /// The last part of its name, without a tag or an extension.
    pub fn short_name(&self) -> String {
        let path = match self {
            Self::Registry(reference) => Path::new(&reference.repository),
            Self::Url(url) => Path::new(url.path()),
            Self::File(path) => path.as_path(),
        };
        path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }
}

impl FromStr for Source {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.contains(is_harmful) {
            refuse!("a source cannot hold control characters");
        }
        let Some((scheme, _)) = text.split_once("://") else { return Ok(Self::File(text.into())) };
        match scheme {
            "oci" => text.parse().map(Self::Registry),
            "http" | "https" => {
                let url = Url::parse(text)
                    .map_err(|error| Error::new(format!("it is not a valid URL: {error}")))?;
                if !url.username().is_empty() || url.password().is_some() {
                    refuse!("a source cannot hold a login, which would end up in the config file");
                }
                net::check_hop(&url, &url)?;
                Ok(Self::Url(url))
            }
            _ => refuse!("a source is oci://…, https://… or a path, and not {scheme}://…"),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Registry(reference) => reference.fmt(f),
            Self::Url(url) => url.fmt(f),
            Self::File(path) => path.display().fmt(f),
        }
    }
}
