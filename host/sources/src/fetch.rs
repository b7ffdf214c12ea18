//! Fetches a component and its signature, from any kind of source.

use std::path::Path;

use url::Url;

use crate::component::Component;
use crate::digest::Digest;
use crate::error::{Result, refuse};
use crate::limit::Limit;
use crate::net::{Client, Request};
use crate::registry::{Access, Reference, Repository};
use crate::signature::{BUNDLE_SUFFIX, Proof, PublicKey, Search};
use crate::source::Source;

/// One exact component of a source.
#[derive(Clone, Debug)]
pub struct Pin {
    /// Where to fetch it.
    pub source: Source,
    /// The digest of the component.
    pub sha256: Digest,
    /// The key that it must be signed with.
    pub key: Option<PublicKey>,
    /// The manifest whose signature is looked at first. Once the tag has moved, a registry may have
    /// no other way to find it.
    pub signed_manifest: Option<Digest>,
}

/// A component that has passed every check.
#[derive(Debug)]
pub struct Fetched {
    /// The component.
    pub component: Component,
    /// With the id of the key that it holds for.
    pub(crate) proof: Option<(Digest, Proof)>,
}

/// A component's bytes, and its signature if one was asked for.
type Download = (Vec<u8>, Option<Proof>);

impl Source {
    /// What is published here now. With a `key`, it must be signed with that.
    pub async fn fetch(&self, key: Option<&PublicKey>) -> Result<Fetched> {
        let download = match self {
            Self::Registry(reference) => by_tag(reference, key).await?,
            Self::Url(url) => from_url(url, None, key).await?,
            Self::File(path) => from_file(path, None, key)?,
        };
        Fetched::new(download, key).await
    }
}

impl Pin {
    /// The pinned component. A registry is asked for it by its digest, wherever the tag is now.
    pub async fn fetch(&self) -> Result<Fetched> {
        let (sha256, key) = (Some(self.sha256), self.key.as_ref());
        let download = match &self.source {
            Source::Registry(reference) => self.by_digest(reference).await?,
            Source::Url(url) => from_url(url, sha256, key).await?,
            Source::File(path) => from_file(path, sha256, key)?,
        };
        Fetched::new(download, key).await
    }

    async fn by_digest(&self, reference: &Reference) -> Result<Download> {
        let mut repository = Repository::open(reference, Access::Pull).await?;
        let bytes = repository.blob(self.sha256, None, Limit::COMPONENT).await?;
        let Some(key) = &self.key else { return Ok((bytes, None)) };
        let mut likely = Vec::from_iter(self.signed_manifest.map(Digest::to_oci));
        likely.push(reference.version());
        let proof = Search::new(key, &bytes).of_any_manifest(&mut repository, likely).await?;
        Ok((bytes, Some(proof)))
    }
}

impl Fetched {
    async fn new((bytes, proof): Download, key: Option<&PublicKey>) -> Result<Self> {
        let component = Component::validate(bytes).await?;
        Ok(Self { component, proof: key.map(PublicKey::id).zip(proof) })
    }

    /// The manifest whose signature was checked, for [`Pin::signed_manifest`].
    pub fn signed_manifest(&self) -> Option<Digest> {
        self.proof.as_ref().and_then(|(_, proof)| proof.manifest())
    }
}

async fn by_tag(reference: &Reference, key: Option<&PublicKey>) -> Result<Download> {
    let mut repository = Repository::open(reference, Access::Pull).await?;
    let version = reference.version();
    let Some(manifest) = repository.manifest(&version).await? else {
        refuse!("the registry has no `{version}` of `{}`", reference.repository)
    };
    let bytes = repository.layer(manifest.component()?, Limit::COMPONENT).await?;
    let Some(key) = key else { return Ok((bytes, None)) };
    let proof = Search::new(key, &bytes).of_manifest(&mut repository, &manifest).await?;
    Ok((bytes, Some(proof)))
}

async fn from_url(url: &Url, pin: Option<Digest>, key: Option<&PublicKey>) -> Result<Download> {
    let mut client = Client::default();
    let reply = client.send(Request::get(url.clone())).await?;
    let bytes = reply.success().await?.read(Limit::COMPONENT).await?;
    check_pin(pin, &bytes)?;
    let Some(key) = key else { return Ok((bytes, None)) };
    let mut beside = url.clone();
    beside.set_path(&format!("{}{BUNDLE_SUFFIX}", url.path()));
    let bundle = client.send(Request::get(beside.clone())).await?.found(Limit::SIGNATURE).await?;
    let proof = Search::new(key, &bytes).beside(bundle, beside.as_str())?;
    Ok((bytes, Some(proof)))
}

fn from_file(path: &Path, pin: Option<Digest>, key: Option<&PublicKey>) -> Result<Download> {
    let bytes = Limit::COMPONENT.read(path)?;
    check_pin(pin, &bytes)?;
    let Some(key) = key else { return Ok((bytes, None)) };
    let mut beside = path.as_os_str().to_owned();
    beside.push(BUNDLE_SUFFIX);
    let bundle = Limit::SIGNATURE.read_if_present(beside.as_ref())?;
    let proof = Search::new(key, &bytes).beside(bundle, &beside.to_string_lossy())?;
    Ok((bytes, Some(proof)))
}

/// A file or a URL keeps no earlier version, so a new one there looks like this too.
fn check_pin(pin: Option<Digest>, bytes: &[u8]) -> Result<()> {
    match pin.map(|pin| pin.check(Limit::COMPONENT.what, bytes)) {
        Some(Err(error)) => refuse!("{error}; if a new version is expected, run `planhost update`"),
        _ => Ok(()),
    }
}
