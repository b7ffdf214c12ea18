//! Sends requests to a registry, and answers its demands for a login.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use http_auth::ChallengeRef;
use reqwest::header::{HeaderValue, WWW_AUTHENTICATE};
use reqwest::{Method, StatusCode};
use url::{Url, form_urlencoded};

use super::login::Login;
use super::reference::Reference;
use crate::error::{Error, Result, refuse};
use crate::limit::Limit;
use crate::net::{Client, Reply, Request, check_hop};

/// What a token is asked for.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    Pull,
    Push,
}

enum Challenge {
    Basic,
    Bearer { realm: String, service: Option<String> },
}

/// Requests to one repository. The login is looked up only once the registry asks for it.
pub(super) struct Session {
    /// Ends in `/v2/`.
    pub api: Url,
    client: Client,
    reference: Reference,
    access: Access,
    login: Option<Login>,
    authorization: Option<HeaderValue>,
}

impl Session {
    pub async fn open(reference: &Reference, access: Access) -> Result<Self> {
        let mut client = Client::default();
        let plain = reference.api("http")?;
        // A server that wants TLS answers plain text with 400, or not at all.
        let speaks_plain = planhost_http::is_loopback(&plain)
            && (client.send(Request::get(plain.clone())).await)
                .is_ok_and(|reply| reply.status() != StatusCode::BAD_REQUEST);
        let api = if speaks_plain { plain } else { reference.api("https")? };
        let reference = reference.clone();
        Ok(Self { api, client, reference, access, login: None, authorization: None })
    }

    /// Only the registry itself gets the authorization, or can ask for one.
    pub async fn send(&mut self, mut request: Request) -> Result<Reply> {
        check_hop(&self.api, &request.url)?;
        if request.url.origin() != self.api.origin() {
            return self.client.send(request).await;
        }
        request.authorization = self.authorization.clone();
        let mut reply = self.client.send(request.clone()).await?;
        if reply.url().origin() != self.api.origin() {
            return Ok(reply);
        }
        if let Some(challenge) = challenge_of(&reply) {
            self.authorization = self.answer(challenge).await?;
            request.authorization = self.authorization.clone();
            reply = self.client.send(request).await?;
        }
        self.unless_denied(reply).await
    }

    async fn unless_denied(&self, reply: Reply) -> Result<Reply> {
        if !matches!(reply.status(), StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            return Ok(reply);
        }
        let complaint = reply.complaint().await;
        match &self.login {
            Some(login) => refuse!("{complaint}: {}", login.advice(&self.reference.registry)),
            None => Err(Error::new(complaint)),
        }
    }

    async fn answer(&mut self, challenge: Challenge) -> Result<Option<HeaderValue>> {
        if self.login.is_none() {
            self.login = Some(Login::find(self.reference.login_name()).await);
        }
        let Challenge::Bearer { realm, service } = challenge else { return self.basic() };
        let request = self.token_request(&realm, service.as_deref())?;
        let reply = self.client.send(request).await?;
        let body = self.unless_denied(reply).await?.success().await?.read(Limit::ANSWER).await?;
        let json: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
        match json["token"].as_str().or(json["access_token"].as_str()) {
            Some(token) => secret_header(&format!("Bearer {token}")).map(Some),
            None => refuse!("the registry's token service gave no token"),
        }
    }

    fn basic(&self) -> Result<Option<HeaderValue>> {
        let Some(Login::Password { user, password }) = &self.login else { return Ok(None) };
        let pair = BASE64_STANDARD.encode(format!("{user}:{password}"));
        secret_header(&format!("Basic {pair}")).map(Some)
    }

    fn token_request(&self, realm: &str, service: Option<&str>) -> Result<Request> {
        let Ok(mut url) = self.api.join(realm) else {
            refuse!("the registry's token service has no valid address")
        };
        check_hop(&self.api, &url)?;
        let actions = match self.access {
            Access::Pull => "pull",
            Access::Push => "pull,push",
        };
        let scope = format!("repository:{}:{actions}", self.reference.repository);
        let mut fields = vec![("scope", scope.as_str())];
        fields.extend(service.map(|service| ("service", service)));

        if let Some(Login::IdentityToken(token)) = &self.login {
            fields.push(("grant_type", "refresh_token"));
            fields.extend([("client_id", "planhost"), ("refresh_token", token.as_str())]);
            let form =
                form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
            return Ok(
                Request::new(Method::POST, url).body("application/x-www-form-urlencoded", form)
            );
        }
        url.query_pairs_mut().extend_pairs(fields);
        Ok(Request { authorization: self.basic()?, ..Request::get(url) })
    }
}

/// A token is preferred, where the registry offers both.
fn challenge_of(reply: &Reply) -> Option<Challenge> {
    if reply.status() != StatusCode::UNAUTHORIZED {
        return None;
    }
    let offered: Vec<ChallengeRef> =
        reply.headers(WWW_AUTHENTICATE).flat_map(http_auth::parse_challenges).flatten().collect();
    let offer = |scheme| offered.iter().find(|offer| offer.scheme.eq_ignore_ascii_case(scheme));
    let Some(bearer) = offer("bearer") else { return offer("basic").map(|_| Challenge::Basic) };
    let parameter = |wanted| {
        let found = bearer.params.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
        found.map(|(_, value)| value.to_unescaped())
    };
    Some(Challenge::Bearer { realm: parameter("realm")?, service: parameter("service") })
}

fn secret_header(text: &str) -> Result<HeaderValue> {
    let Ok(mut value) = HeaderValue::from_str(text) else {
        refuse!("the registry's token cannot be sent in a header")
    };
    value.set_sensitive(true);
    Ok(value)
}
