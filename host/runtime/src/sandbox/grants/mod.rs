//! What an operator allows, and how that meets what a plugin asks for.

mod access;
mod granted;
mod mount;
mod origin;

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(super) use self::access::Access;
#[cfg(feature = "journal")]
pub(crate) use self::granted::StoredGrants;
pub use self::granted::{CapabilityInfo, PluginInfo};
pub(crate) use self::granted::{Granted, Site};
pub(super) use self::mount::Mount;
pub(super) use self::origin::{Origin, Reach};

/// What plugins may reach. A plugin gets what is granted here and its manifest asks for; by default, nothing.
///
/// None of these methods fails: a faulty grant shows when the host is built.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Grants(Vec<Grant>);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Grant {
    Dir(DirGrant),
    Http { origin: String, header: Option<(String, Secret)> },
    Env { name: String, value: Option<Secret> },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct DirGrant {
    host: PathBuf,
    /// Where the guest sees it, if not where the host does.
    guest: Option<PathBuf>,
    write: bool,
}

/// Text that `Debug` does not show.
#[derive(Clone, Serialize, Deserialize)]
struct Secret(String);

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

    /// For the test harness: grants a variable with this value, whatever the environment holds.
    #[doc(hidden)]
    pub fn env_value(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.with(Grant::Env { name: name.into(), value: Some(Secret(value.into())) })
    }

    pub(crate) fn and(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    fn with(mut self, grant: Grant) -> Self {
        self.0.push(grant);
        self
    }
}

impl Grant {
    /// As the journal may keep it. A header without a variable could itself be a secret, so it stays out.
    fn without_secrets(&self) -> Self {
        match self.clone() {
            Self::Http { origin, header } => Self::Http {
                origin,
                header: header.filter(|(_, template)| template.0.contains("${")),
            },
            Self::Env { name, .. } => Self::Env { name, value: None },
            dir @ Self::Dir(_) => dir,
        }
    }
}

impl DirGrant {
    fn parse(spec: &Path, write: bool) -> Self {
        let bytes = spec.as_os_str().as_bytes();
        let path = |bytes| PathBuf::from(OsStr::from_bytes(bytes));
        match bytes.windows(2).position(|pair| pair == b"::") {
            Some(at) => {
                Self { host: path(&bytes[..at]), guest: Some(path(&bytes[at + 2..])), write }
            }
            None => Self { host: spec.to_owned(), guest: None, write },
        }
    }
}
