//! What one plugin gets: the grants, narrowed to what its manifest asks for.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use http::{HeaderName, HeaderValue};

use super::{CapabilityInfo, Grant, Mount, Origin, Secret};
use crate::sandbox::HttpStub;
use crate::sandbox::manifest::Ask;

#[derive(Default)]
pub(in crate::sandbox) struct Access {
    pub plugin: Arc<str>,
    /// The real path of the run's directory.
    pub dir: PathBuf,
    pub mounts: Vec<Mount>,
    /// As the operator granted them; a request must also be one that the plugin asks for.
    pub origins: Vec<OriginGrant>,
    pub env: Vec<(String, String)>,
    pub settings: BTreeMap<String, String>,
    /// Each thing that the plugin asks for, and what it gets.
    pub answers: Vec<(Ask, Vec<String>)>,
    pub http_stub: Option<HttpStub>,
}

pub(in crate::sandbox) struct OriginGrant {
    pub origin: Origin,
    pub header: Option<(HeaderName, HeaderValue)>,
}

impl Access {
    /// Takes in an origin, whether or not the plugin asks for it.
    pub(super) fn add_origin(
        &mut self,
        origin: &str,
        header: Option<&(String, Secret)>,
    ) -> Result<(), String> {
        // Anything before an `@` may be a password.
        let shown = origin.rsplit('@').next().unwrap_or_default();
        let origin: Origin =
            origin.parse().map_err(|why| format!("cannot allow HTTP to `{shown}`: {why}"))?;
        let header = header.map(|(name, template)| {
            fill_header(name, template)
                .map_err(|why| format!("the header `{name}` for {origin}: {why}"))
        });
        self.origins.push(OriginGrant { header: header.transpose()?, origin });
        Ok(())
    }

    /// Gives the plugin what the vetted `grants` hold of one thing that it asks for.
    pub(super) fn answer(&mut self, ask: &Ask, grants: &[Grant]) -> Result<(), String> {
        let mut given = Vec::new();
        for grant in grants {
            let gift = match grant {
                Grant::Dir(grant) if ask.is_dir() => {
                    let write = ask.kind == Ask::WRITE_DIR;
                    let target = ask.narrowed().map(|target| self.dir.join(target));
                    let Some(mount) = grant.mount(target.as_deref(), write)? else { continue };
                    // A writer that is granted only reading can read, but has not got what it asks for.
                    let gift = (mount.writable == write).then(|| mount.to_string());
                    self.mounts.push(mount);
                    gift
                }
                Grant::Http { origin, .. } if ask.kind == Ask::HTTP => narrower_origin(ask, origin),
                Grant::Env { name, value }
                    if ask.kind == Ask::ENV && ask.narrowed().is_none_or(|it| it == name) =>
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
            if let Some(gift) = gift.filter(|gift| !given.contains(gift)) {
                given.push(gift);
            }
        }
        self.answers.push((ask.clone(), given));
        Ok(())
    }

    pub fn asks(&self) -> impl Iterator<Item = &Ask> {
        self.answers.iter().map(|(ask, _)| ask)
    }

    pub fn asks_for_origin(&self, target: &Origin) -> bool {
        let covers = |asked: &str| asked.parse::<Origin>().is_ok_and(|asked| asked.covers(target));
        self.asks().any(|ask| ask.kind == Ask::HTTP && ask.narrowed().is_none_or(covers))
    }

    /// The end of a refusal: what the operator can do about it. `key` is the grant's in the config file.
    pub fn remedy(&self, asked: bool, key: &str, target: &str) -> String {
        if !asked {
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

    pub(super) fn capabilities(&self) -> Vec<CapabilityInfo> {
        let info = |(Ask { kind, target }, granted)| CapabilityInfo { kind, target, granted };
        self.answers.iter().cloned().map(info).collect()
    }
}

fn narrower_origin(ask: &Ask, granted: &str) -> Option<String> {
    let granted: Origin = granted.parse().ok()?;
    match ask.narrowed().map(str::parse::<Origin>).transpose().ok()? {
        Some(asked) if granted.covers(&asked) => Some(asked.to_string()),
        Some(asked) if !asked.covers(&granted) => None,
        _ => Some(granted.to_string()),
    }
}

/// No error quotes the template or its value.
fn fill_header(name: &str, template: &Secret) -> Result<(HeaderName, HeaderValue), String> {
    let name = HeaderName::try_from(name).map_err(|_| "that is no header's name")?;
    if name == http::header::CONTENT_LENGTH
        || wasmtime_wasi_http::DEFAULT_FORBIDDEN_HEADERS.contains(&name)
    {
        return Err("the host sets that header itself".into());
    }
    let mut parts = template.0.split("${");
    let mut value = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (variable, rest) = part.split_once('}').ok_or("a `${` lacks its `}`")?;
        value += &std::env::var(variable)
            .map_err(|_| format!("the environment variable {variable} is not set"))?;
        value += rest;
    }
    let mut value = HeaderValue::try_from(value)
        .map_err(|_| "its value holds a character that no header may")?;
    value.set_sensitive(true);
    Ok((name, value))
}
