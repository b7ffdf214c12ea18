//! Grants in the form that a journal keeps, which holds no secret.

use std::collections::BTreeMap;
use std::path::PathBuf;

use planhost_plan::call::Limits;
use serde::{Deserialize, Serialize};

use super::access::Access;
use super::grant::{Grant, Grants, Secret};
use super::mount::DirGrant;
use super::origin::Origin;
use super::variables::{has_variables, variables_in};

/// A plugin's directory, grants and settings, without the value of any secret.
///
/// Users' journals hold its serialised form, so every later version must read what this one writes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredGrants {
    pub(crate) dir: PathBuf,
    grants: Vec<StoredGrant>,
    pub(crate) settings: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) read_only: Vec<PathBuf>,
}

/// What a recorded run gave one of its plugins, without the value of any secret.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PluginSetup {
    /// Where its relative paths started.
    pub dir: PathBuf,
    /// Each granted folder's real path, and where the plugin saw it.
    pub folders: Vec<(PathBuf, PathBuf)>,
    /// The granted origins.
    pub origins: Vec<String>,
    /// The names of the variables that it was granted, or that its headers were made from.
    pub variables: Vec<String>,
    /// Its settings.
    pub settings: BTreeMap<String, String>,
    /// The limits that were set for its calls.
    pub limits: Limits,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
enum StoredGrant {
    Dir(DirGrant),
    /// With the header's name and its template, which refers to variables.
    Http {
        origin: String,
        header: Option<(String, String)>,
    },
    /// A header whose value was written out, and so may be a secret.
    LiteralHeader {
        origin: String,
        name: String,
    },
    /// An origin that may have had such headers. Their names are not known.
    UnnamedHeaders {
        origin: String,
    },
    Env {
        name: String,
    },
    /// A variable whose value came with the grant.
    LiteralEnv {
        name: String,
    },
}

impl StoredGrants {
    pub(crate) fn of(access: &Access) -> Self {
        let mut read_only = Vec::new();
        if access.mounts.iter().any(|mount| mount.writable) {
            read_only = access.protected.read_only_paths();
            read_only.extend(access.stored_read_only.iter().map(|it| it.path.clone()));
            // JSON cannot hold any other path.
            read_only.retain(|path| path.to_str().is_some());
        }
        Self {
            read_only,
            dir: access.dir.clone(),
            grants: access.grants.0.iter().map(StoredGrant::of).collect(),
            settings: access.settings.clone(),
        }
    }

    /// These grants and settings, for a plugin that had these limits.
    pub fn into_setup(self, limits: Limits) -> PluginSetup {
        let Self { dir, grants, settings, .. } = self;
        let mut setup = PluginSetup { dir, settings, limits, ..PluginSetup::default() };
        for grant in grants {
            match grant {
                StoredGrant::Dir(dir) => setup.folders.push(dir.paths()),
                StoredGrant::Http { origin, header } => {
                    let names = header.iter().flat_map(|(_, template)| variables_in(template));
                    setup.variables.extend(names.map(String::from));
                    setup.origins.push(origin);
                }
                StoredGrant::LiteralHeader { origin, .. }
                | StoredGrant::UnnamedHeaders { origin } => {
                    setup.origins.push(origin);
                }
                StoredGrant::Env { name } | StoredGrant::LiteralEnv { name } => {
                    setup.variables.push(name)
                }
            }
        }
        setup
    }

    /// The grants, with the values that were not stored taken from `live`. Nothing else comes from there.
    pub(crate) fn restore(&self, plugin: &str, live: Option<&Grants>) -> Result<Grants, String> {
        let live = live.map_or(&[][..], |live| &live.0);
        let not_stored = |what: String| {
            format!(
                "the plugin `{plugin}` was granted {what}, whose value is not kept in the journal; \
                 pass the config that sets it (--config)"
            )
        };
        let mut grants = Vec::new();
        for stored in self.grants.iter().cloned() {
            let grant = match stored {
                StoredGrant::Dir(dir) => Grant::Dir(dir.into_restored()),
                StoredGrant::Http { origin, header } => Grant::Http {
                    origin,
                    header: header.map(|(name, template)| (name, Secret(template))),
                },
                StoredGrant::UnnamedHeaders { origin } => {
                    grants.extend(literal_headers(live, &origin).cloned());
                    Grant::Http { origin, header: None }
                }
                StoredGrant::Env { name } => Grant::Env { name, value: None },
                StoredGrant::LiteralHeader { origin, name } => find_header(live, &origin, &name)
                    .ok_or_else(|| not_stored(format!("the header `{name}` for {origin}")))?,
                StoredGrant::LiteralEnv { name } => find_variable(live, &name)
                    .ok_or_else(|| not_stored(format!("the variable `{name}`")))?,
            };
            grants.push(grant);
        }
        Ok(Grants(grants))
    }
}

impl StoredGrant {
    fn of(grant: &Grant) -> Self {
        match grant.clone() {
            Grant::Dir(dir) => Self::Dir(dir.into_stored()),
            Grant::Http { origin, header: Some((name, value)) } if !has_variables(&value.0) => {
                Self::LiteralHeader { origin, name }
            }
            Grant::Http { origin, header } => {
                Self::Http { origin, header: header.map(|(name, template)| (name, template.0)) }
            }
            Grant::Env { name, value: Some(_) } => Self::LiteralEnv { name },
            Grant::Env { name, value: None } => Self::Env { name },
        }
    }
}

/// The last grant of this header, since that is the one that a request gets.
fn find_header(grants: &[Grant], origin: &str, name: &str) -> Option<Grant> {
    let origin = origin.parse::<Origin>();
    let sets_it = |grant: &&Grant| {
        matches!(grant, Grant::Http { origin: its_origin, header: Some((its_name, _)) }
            if its_origin.parse() == origin && its_name.eq_ignore_ascii_case(name))
    };
    grants.iter().rfind(sets_it).cloned()
}

fn literal_headers<'a>(
    grants: &'a [Grant],
    origin: &str,
) -> impl Iterator<Item = &'a Grant> + use<'a> {
    let origin = origin.parse::<Origin>();
    grants.iter().filter(move |grant| {
        matches!(grant, Grant::Http { origin: its_origin, header: Some((_, value)) }
            if its_origin.parse() == origin && !has_variables(&value.0))
    })
}

fn find_variable(grants: &[Grant], name: &str) -> Option<Grant> {
    let sets_it =
        |grant: &&Grant| matches!(grant, Grant::Env { name: its_name, .. } if its_name == name);
    grants.iter().rfind(sets_it).cloned()
}
