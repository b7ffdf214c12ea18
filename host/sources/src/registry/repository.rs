//! Reads and writes the manifests and blobs of one repository.

use bytes::Bytes;
use reqwest::Method;
use serde::Deserialize;
use url::Url;

use super::auth::{Access, Session};
use super::manifest::{Descriptor, IMAGE_MANIFEST, Manifest};
use super::reference::{Reference, is_tag};
use crate::digest::Digest;
use crate::error::{Error, Result, refuse};
use crate::limit::Limit;
use crate::net::{Reply, Request};

const ANY_MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json, \
                            application/vnd.oci.image.index.v1+json, \
                            application/vnd.docker.distribution.manifest.v2+json, \
                            application/vnd.docker.distribution.manifest.list.v2+json";
const OCTETS: &str = "application/octet-stream";

/// All that it gives for a digest has that digest.
pub(crate) struct Repository {
    session: Session,
    name: String,
}

impl Repository {
    pub async fn open(reference: &Reference, access: Access) -> Result<Self> {
        let session = Session::open(reference, access).await?;
        Ok(Self { session, name: reference.repository.clone() })
    }

    /// The manifest with this tag or `sha256:` digest.
    pub async fn manifest(&mut self, version: &str) -> Result<Option<Manifest>> {
        let reply = self.get(&format!("manifests/{version}"), ANY_MANIFEST).await?;
        let Some(bytes) = reply.found(Limit::MANIFEST).await? else { return Ok(None) };
        if let Ok(digest) = Digest::from_oci(version) {
            digest.check(Limit::MANIFEST.what, &bytes)?;
        }
        Manifest::parse(&bytes).map(Some)
    }

    /// The manifests that are attached to this one, in the registry's own list or in the index that
    /// clients keep where it has none.
    pub async fn referrers(&mut self, subject: Digest) -> Result<Vec<Descriptor>> {
        // Registries without such a list refuse in many ways.
        let listed = self.get(&format!("referrers/{}", subject.to_oci()), ANY_MANIFEST).await;
        let mut referrers = Vec::new();
        if let Some(reply) = listed.ok().filter(|reply| reply.status().is_success()) {
            referrers = Manifest::parse(&reply.read(Limit::MANIFEST).await?)?.manifests;
        }
        match self.manifest(&format!("sha256-{subject}")).await {
            Ok(Some(index)) => referrers.extend(index.manifests),
            Err(error) if referrers.is_empty() => return Err(error),
            _ => {}
        }
        Ok(referrers)
    }

    /// The first page of tags. A registry need not list any.
    pub async fn tags(&mut self) -> Vec<String> {
        #[derive(Deserialize)]
        struct List {
            tags: Vec<String>,
        }
        let Ok(reply) = self.get("tags/list", "application/json").await else { return Vec::new() };
        let body = reply.read(Limit::ANSWER).await.unwrap_or_default();
        let tags = serde_json::from_slice(&body).map(|List { tags }| tags).unwrap_or_default();
        tags.into_iter().filter(|tag| is_tag(tag)).collect()
    }

    /// The blob that a manifest names.
    pub async fn layer(&mut self, layer: &Descriptor, limit: Limit) -> Result<Vec<u8>> {
        limit.check(layer.size)?;
        self.blob(layer.digest()?, Some(layer.size), limit).await
    }

    pub async fn blob(
        &mut self,
        digest: Digest,
        size: Option<u64>,
        limit: Limit,
    ) -> Result<Vec<u8>> {
        let (what, name) = (limit.what, digest.to_oci());
        let reply = self.get(&format!("blobs/{name}"), "*/*").await?;
        let Some(bytes) = reply.found(limit).await? else {
            refuse!("the registry does not have {what} with the digest {name}")
        };
        if let Some(size) = size.filter(|size| (bytes.len() as u64) < *size) {
            refuse!("the download of {what} was cut short after {} of {size} bytes", bytes.len());
        }
        digest.check(what, &bytes)?;
        Ok(bytes)
    }

    /// Uploads the blob, unless the repository has it.
    pub async fn put_blob(&mut self, digest: Digest, bytes: Bytes) -> Result<()> {
        let digest = digest.to_oci();
        let probe = Request::new(Method::HEAD, self.url(&format!("blobs/{digest}"))?);
        if self.session.send(probe).await?.status().is_success() {
            return Ok(());
        }
        let start = Request::new(Method::POST, self.url("blobs/uploads/")?).body(OCTETS, "");
        let mut place = self.session.send(start).await?.success().await?.location()?;
        place.query_pairs_mut().append_pair("digest", &digest);
        let upload = Request::new(Method::PUT, place).body(OCTETS, bytes);
        self.session.send(upload).await?.success().await.map(drop)
    }

    pub async fn put_manifest(&mut self, tag: &str, text: String) -> Result<()> {
        let upload = Request::new(Method::PUT, self.url(&format!("manifests/{tag}"))?);
        self.session.send(upload.body(IMAGE_MANIFEST, text)).await?.success().await.map(drop)
    }

    async fn get(&mut self, path: &str, accept: &'static str) -> Result<Reply> {
        let request = Request { accept, ..Request::get(self.url(path)?) };
        self.session.send(request).await
    }

    fn url(&self, path: &str) -> Result<Url> {
        let url = self.session.api.join(&format!("{}/{path}", self.name));
        url.map_err(|error| Error::new(error.to_string()))
    }
}
