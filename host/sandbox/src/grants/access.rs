//! What one plugin gets: the grants, narrowed to what its manifest asks for.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use http::{HeaderName, HeaderValue};
use planhost_plan::Effect;

use super::capability::{Capability, CapabilityInfo};
use super::grant::{Grant, Grants, Secret};
use super::mount::{HostPaths, Mount};
use super::origin::Origin;
use super::protected::{ProtectedFiles, ReadOnlyPath};
use super::variables::expand_variables;
use crate::context::HttpStub;

#[derive(Default)]
pub(crate) struct Access {
    pub plugin: Arc<str>,
    /// The real path of the directory where relative paths start.
    pub dir: PathBuf,
    /// All that the operator granted, with absolute paths.
    pub grants: Grants,
    pub mounts: Vec<Mount>,
    pub protected: Arc<ProtectedFiles>,
    /// What else was read-only when these grants were stored.
    pub stored_read_only: Vec<ReadOnlyPath>,
    /// As the operator granted them; a request must also be one that the plugin asks for.
    pub origins: Vec<OriginGrant>,
    pub env: Vec<(String, String)>,
    pub settings: BTreeMap<String, String>,
    /// Each thing that the plugin asks for, and what it gets.
    pub capabilities: Vec<(Capability, Vec<String>)>,
    pub http_stub: Option<HttpStub>,
}

pub(crate) struct OriginGrant {
    pub origin: Origin,
    pub header: Option<(HeaderName, HeaderValue)>,
}

impl Access {
    /// A faulty grant is an error whether or not the plugin asks for it.
    pub fn new(
        plugin: Arc<str>,
        capabilities: &[Capability],
        grants: &Grants,
        host_paths: &HostPaths,
    ) -> Result<Self, String> {
        let mut host_paths = host_paths.clone();
        if let Ok(real) = std::fs::canonicalize(&host_paths.dir) {
            host_paths.dir = real;
        }
        let mut access = Self { plugin, dir: host_paths.dir.clone(), ..Self::default() };
        let mut grants = grants.clone();
        for grant in &mut grants.0 {
            match grant {
                Grant::Dir(dir) => *dir = dir.validated(&host_paths)?,
                Grant::Http { origin, header } => access.add_origin(origin, header.as_ref())?,
                Grant::Env { name, .. } => check_variable_name(name)?,
            }
        }
        for capability in capabilities {
            access.grant_capability(capability, &grants.0);
        }
        Ok(Self { grants, ..access })
    }

    /// Takes in an origin, whether or not the plugin asks for it.
    fn add_origin(
        &mut self,
        origin: &str,
        header: Option<&(String, Secret)>,
    ) -> Result<(), String> {
        // Anything before an `@` may be a password.
        let shown = origin.rsplit('@').next().unwrap_or_default();
        let origin: Origin =
            origin.parse().map_err(|why| format!("cannot allow HTTP to `{shown}`: {why}"))?;
        let header = header.map(|(name, template)| {
            expand_header(name, template)
                .map_err(|why| format!("the header `{name}` for {origin}: {why}"))
        });
        self.origins.push(OriginGrant { header: header.transpose()?, origin });
        Ok(())
    }

    /// Gives the plugin what the validated `grants` hold of one thing that it asks for.
    fn grant_capability(&mut self, capability: &Capability, grants: &[Grant]) {
        let mut given = Vec::new();
        for grant in grants {
            let granted = match grant {
                Grant::Dir(grant) if capability.is_dir() => {
                    let write = capability.kind == Capability::WRITE_DIR;
                    let target = capability.specific_target().map(|target| self.dir.join(target));
                    let Some(mount) = grant.mount(target.as_deref(), write) else { continue };
                    // A writer that is granted only reading can read, but has not got what it asks for.
                    let granted = (mount.writable == write).then(|| mount.to_string());
                    self.mounts.push(mount);
                    granted
                }
                Grant::Http { origin, .. } if capability.kind == Capability::HTTP => {
                    narrower_origin(capability, origin)
                }
                Grant::Env { name, value }
                    if capability.kind == Capability::ENV
                        && capability.specific_target().is_none_or(|it| it == name) =>
                {
                    let value = value
                        .as_ref()
                        .map(|value| value.0.clone())
                        .or_else(|| std::env::var(name).ok());
                    self.env.retain(|(other, _)| other != name);
                    self.env.extend(value.map(|value| (name.clone(), value)));
                    Some(name.clone())
                }
                _ => None,
            };
            if let Some(granted) = granted.filter(|granted| !given.contains(granted)) {
                given.push(granted);
            }
        }
        self.capabilities.push((capability.clone(), given));
    }

    pub fn requested(&self) -> impl Iterator<Item = &Capability> {
        self.capabilities.iter().map(|(capability, _)| capability)
    }

    pub fn requests_origin(&self, target: &Origin) -> bool {
        let covers = |asked: &str| asked.parse::<Origin>().is_ok_and(|asked| asked.covers(target));
        self.requested().any(|capability| {
            capability.kind == Capability::HTTP && capability.specific_target().is_none_or(covers)
        })
    }

    /// The end of a refusal: what the operator can do about it. `key` is the grant's in the config file.
    pub fn how_to_allow(&self, requested: bool, key: &str, target: &str) -> String {
        if !requested {
            return format!(
                "the manifest of `{}` does not ask for that, so no grant allows it",
                self.plugin
            );
        }
        format!(
            "allow it with `--allow-{key} {target}`, or with `{key}` under [plugins.{}]",
            self.plugin
        )
    }

    /// The flags for what the plugin asks for and lacks, as far as an action of this effect could use it.
    pub fn missing_grants(&self, effect: Effect) -> Vec<String> {
        let mut unmet: Vec<_> = self
            .capabilities
            .iter()
            .filter(|(_, given)| given.is_empty())
            .map(|(capability, _)| capability)
            .collect();
        if effect == Effect::Read {
            unmet.retain(|capability| !capability.is_dir() || self.mounts.is_empty());
        }
        let writes = |capability: &Capability| {
            capability.kind == Capability::WRITE_DIR && effect == Effect::Write
        };
        let mut flags = Vec::new();
        for capability in &unmet {
            // A write grant includes reading, so it is the one to name.
            let write =
                unmet.iter().any(|other| other.target == capability.target && writes(other));
            flags.extend(capability.flag(write).filter(|flag| !flags.contains(flag)));
        }
        flags
    }

    pub fn capability_infos(&self) -> Vec<CapabilityInfo> {
        let info =
            |(Capability { kind, target }, granted)| CapabilityInfo { kind, target, granted };
        self.capabilities.iter().cloned().map(info).collect()
    }
}

fn check_variable_name(name: &str) -> Result<(), String> {
    if name.is_empty() || name.contains(['=', '\0', '*']) {
        // What follows a `=` may be a secret.
        let name = name.split('=').next().unwrap_or_default();
        return Err(format!("cannot allow `{name}`: give one variable's name, and no value"));
    }
    Ok(())
}

fn narrower_origin(capability: &Capability, granted: &str) -> Option<String> {
    let granted: Origin = granted.parse().ok()?;
    match capability.specific_target().map(str::parse::<Origin>).transpose().ok()? {
        Some(asked) if granted.covers(&asked) => Some(asked.to_string()),
        Some(asked) if !asked.covers(&granted) => None,
        _ => Some(granted.to_string()),
    }
}

/// No error quotes the template or its value.
fn expand_header(name: &str, template: &Secret) -> Result<(HeaderName, HeaderValue), String> {
    let name = HeaderName::try_from(name).map_err(|_| "that is no header's name")?;
    if name == http::header::CONTENT_LENGTH
        || wasmtime_wasi_http::DEFAULT_FORBIDDEN_HEADERS.contains(&name)
    {
        return Err("the host sets that header itself".into());
    }
    let value = expand_variables(&template.0).map_err(|error| error.to_string())?;
    let mut value = HeaderValue::from_bytes(value.as_encoded_bytes())
        .map_err(|_| "its value holds a character that no header may")?;
    value.set_sensitive(true);
    Ok((name, value))
}
