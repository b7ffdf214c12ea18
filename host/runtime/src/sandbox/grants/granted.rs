//! A component joined with its grants and settings.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use planhost_plan::Effect;
use serde::{Deserialize, Serialize};

use super::{Access, Grant, Grants};
use crate::Error;
use crate::sandbox::Component;
use crate::sandbox::manifest::Ask;

/// A loaded plugin, as `planhost list` shows it. Its texts are as the plugin wrote them.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PluginInfo {
    /// What its actions' names start with.
    pub name: String,
    /// Its own version; may be empty.
    pub version: String,
    /// What it is for; may be empty.
    pub description: String,
    /// The digest of its component, in hexadecimal.
    pub sha256: String,
    /// The full names of its actions.
    pub actions: Vec<String>,
    /// What it asks for.
    pub capabilities: Vec<CapabilityInfo>,
    /// Such as the functions of a plain component that were left out, and why.
    pub notes: Vec<String>,
}

/// Something that a plugin asks for, and what it gets.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CapabilityInfo {
    /// `read-dir`, `write-dir`, `http` or `env`. Any other is never granted.
    pub kind: String,
    /// A path, an origin, a variable's name, or `*` for whatever is granted.
    pub target: String,
    /// The directories, origins or names that it gets. Never a secret.
    pub granted: Vec<String>,
}

/// Where runs take place.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    /// Absolute. Relative grants, and guests' relative paths, start here.
    pub dir: PathBuf,
    /// Absolute, and may not exist yet. A write grant that covers one, or lies inside one, is refused.
    pub protected: Vec<PathBuf>,
}

/// A component with what it asks for and is granted, and its settings.
pub(crate) struct Granted {
    component: Arc<Component>,
    /// With absolute paths.
    grants: Vec<Grant>,
    pub(in crate::sandbox) access: Arc<Access>,
}

/// For the journal: the run's directory, absolute grants and settings, with templates in place of secrets.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct StoredGrants {
    dir: PathBuf,
    grants: Vec<Grant>,
    settings: BTreeMap<String, String>,
}

impl Granted {
    /// A faulty grant (a missing directory, a protected path, a bad origin) is an error whether or not
    /// the plugin asks for it.
    pub fn new(
        component: Arc<Component>,
        grants: &Grants,
        settings: BTreeMap<String, String>,
        site: &Site,
    ) -> Result<Arc<Self>, Error> {
        let dir = std::fs::canonicalize(&site.dir).unwrap_or_else(|_| site.dir.clone());
        let site = Site { dir: dir.clone(), protected: site.protected.clone() };
        let (plugin, http_stub) = (component.name().clone(), component.sandbox().http_stub.clone());
        let mut access = Access { plugin, dir, settings, http_stub, ..Access::default() };
        let mut grants = grants.0.clone();
        for grant in &mut grants {
            match grant {
                Grant::Dir(dir) => *dir = dir.vetted(&site).map_err(Error::Config)?,
                Grant::Http { origin, header } => {
                    access.add_origin(origin, header.as_ref()).map_err(Error::Config)?
                }
                Grant::Env { name, .. } if name.is_empty() || name.contains(['=', '\0', '*']) => {
                    let name = name.split('=').next().unwrap_or_default();
                    return Err(Error::Config(format!(
                        "cannot allow `{name}`: give one variable's name, and no value"
                    )));
                }
                Grant::Env { .. } => {}
            }
        }
        for ask in &component.manifest.asks {
            access.answer(ask, &grants).map_err(Error::Config)?;
        }
        Ok(Arc::new(Self { component, grants, access: Arc::new(access) }))
    }

    pub fn component(&self) -> &Arc<Component> {
        &self.component
    }

    pub fn info(&self) -> PluginInfo {
        let Self { component, access, .. } = self;
        PluginInfo {
            name: component.name().to_string(),
            version: component.manifest.version.clone(),
            description: component.manifest.description.clone(),
            sha256: hex::encode(component.sha256()),
            actions: component.actions().iter().map(|action| action.name.to_string()).collect(),
            capabilities: access.capabilities(),
            notes: component.manifest.notes.clone(),
        }
    }

    /// The flags that would give an action what its plugin asks for in vain.
    pub fn missing_grants(&self, action: usize) -> Vec<String> {
        let effect = self.component.actions()[action].effect;
        // A plain component takes whatever there is, and needs none of it.
        if effect == Effect::Pure || self.component.manifest.name.is_none() {
            return Vec::new();
        }
        let mut unmet: Vec<_> = self
            .access
            .answers
            .iter()
            .filter(|(_, given)| given.is_empty())
            .map(|it| &it.0)
            .collect();
        if effect == Effect::Read {
            unmet.retain(|ask| !ask.is_dir() || self.access.mounts.is_empty());
        }
        let writes = |ask: &Ask| ask.kind == Ask::WRITE_DIR && effect == Effect::Write;
        let mut flags = Vec::new();
        for ask in &unmet {
            // A write grant includes reading, so it is the one to name.
            let write = unmet.iter().any(|other| other.target == ask.target && writes(other));
            flags.extend(flag(ask, write).filter(|flag| !flags.contains(flag)));
        }
        flags
    }
}

#[cfg_attr(not(feature = "journal"), allow(dead_code))]
impl Granted {
    pub fn stored(&self) -> StoredGrants {
        let grants = self.grants.iter().map(Grant::without_secrets).collect();
        StoredGrants {
            dir: self.access.dir.clone(),
            grants,
            settings: self.access.settings.clone(),
        }
    }

    /// Fills in secrets from this process's environment. A directory that is gone, or has become a link, is left out.
    pub fn restore(component: Arc<Component>, stored: StoredGrants) -> Result<Arc<Self>, Error> {
        let StoredGrants { dir, mut grants, settings } = stored;
        let in_place = |path: &PathBuf| {
            path.is_dir() && std::fs::canonicalize(path).is_ok_and(|real| real == *path)
        };
        grants.retain(|grant| !matches!(grant, Grant::Dir(dir) if !in_place(&dir.host)));
        let protected = component.sandbox().cache_dir().map(PathBuf::from).into_iter().collect();
        Self::new(component, &Grants(grants), settings, &Site { dir, protected })
    }
}

fn flag(ask: &Ask, write: bool) -> Option<String> {
    let dir_flag = if write { "--allow-write" } else { "--allow-read" };
    Some(match (ask.kind.as_str(), ask.narrowed()) {
        (_, Some(path)) if ask.is_dir() && path.starts_with('/') => {
            format!("{dir_flag} DIR::{path}")
        }
        (_, path) if ask.is_dir() => format!("{dir_flag} {}", path.unwrap_or("DIR")),
        (Ask::HTTP, origin) => format!("--allow-http {}", origin.unwrap_or("ORIGIN")),
        (Ask::ENV, Some(name)) => format!("--allow-env {name}"),
        _ => return None,
    })
}
