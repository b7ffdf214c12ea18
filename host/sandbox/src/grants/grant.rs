//! Grants, as an operator states them.

use std::fmt;
use std::path::Path;

use super::mount::DirGrant;

/// What plugins may reach. A plugin gets what is granted here and its manifest asks for; by default, nothing.
///
/// None of these methods fails: a faulty grant shows when the host is built.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Grants(pub(super) Vec<Grant>);

#[derive(Clone, Debug)]
pub(super) enum Grant {
    Dir(DirGrant),
    Http { origin: String, header: Option<(String, Secret)> },
    Env { name: String, value: Option<Secret> },
}

/// Text that `Debug` does not show.
#[derive(Clone)]
pub(super) struct Secret(pub String);

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("…")
    }
}

impl Grants {
    /// Allows reading a directory and all below it. A relative one starts at the run's directory, and
    /// `HOST::GUEST` shows the plugin the directory `HOST` under the path `GUEST`.
    pub fn allow_read(self, dir: impl AsRef<Path>) -> Self {
        self.with(Grant::Dir(DirGrant::parse(dir.as_ref(), false)))
    }

    /// As [`allow_read`](Self::allow_read), and allows writing there too.
    pub fn allow_write(self, dir: impl AsRef<Path>) -> Self {
        self.with(Grant::Dir(DirGrant::parse(dir.as_ref(), true)))
    }

    /// Allows requests to an origin, such as `https://example.com` or `http://localhost:8080`.
    /// `https://*.example.com` allows its subdomains, at public addresses only.
    pub fn allow_http(self, origin: impl Into<String>) -> Self {
        self.with(Grant::Http { origin: origin.into(), header: None })
    }

    /// Allows the origin, and has the host add a header to each request there, unseen by the plugin.
    /// `${NAME}` in the template is read from the environment.
    pub fn http_header(
        self,
        origin: impl Into<String>,
        name: impl Into<String>,
        template: impl Into<String>,
    ) -> Self {
        self.with(Grant::Http {
            origin: origin.into(),
            header: Some((name.into(), Secret(template.into()))),
        })
    }

    /// Shows an environment variable to actions that are not `pure`.
    pub fn allow_env(self, name: impl Into<String>) -> Self {
        self.with(Grant::Env { name: name.into(), value: None })
    }

    /// As [`allow_env`](Self::allow_env), with this value whatever the environment holds.
    /// A journal does not keep the value.
    pub fn env_value(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.with(Grant::Env { name: name.into(), value: Some(Secret(value.into())) })
    }

    /// These grants and `more`.
    pub fn and(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    fn with(mut self, grant: Grant) -> Self {
        self.0.push(grant);
        self
    }
}
