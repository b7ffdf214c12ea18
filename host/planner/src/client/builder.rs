//! A client's settings.

use std::sync::Arc;
use std::time::Duration;

use planhost_http::{client_for, root_cause};
use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderValue};

use super::http::{Client, Key};
use super::provider::{self, Provider};
use super::{anthropic, openai};

/// The settings of a [`Client`]. It takes none of them from the environment, but for proxies.
#[derive(Clone, Debug)]
#[must_use]
pub struct ClientBuilder {
    provider: Provider,
    base_url: Option<String>,
    key: Option<Key>,
    no_key_hint: String,
    model: Option<String>,
    max_tokens: Option<u32>,
    temperature: Option<f64>,
    timeout: Duration,
}

/// Why a [`Client`] could not be built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// The base URL is unusable.
    #[error("the base URL must be an http or https URL, such as http://127.0.0.1:11434/v1")]
    InvalidUrl,
    /// The key cannot go into a header.
    #[error("the API key holds characters that a header cannot carry")]
    InvalidKey,
    /// A hosted service was chosen without a key.
    #[error("a hosted model needs an API key")]
    MissingKey,
    /// A hosted service was chosen without a model's name.
    #[error("a hosted model needs a name")]
    MissingModel,
    /// TLS or the resolver could not be set up.
    #[error("cannot set up the HTTP client: {0}")]
    Http(String),
}

impl Client {
    /// Starts a client that speaks `provider`'s protocol.
    pub fn builder(provider: Provider) -> ClientBuilder {
        ClientBuilder::new(provider)
    }
}

impl ClientBuilder {
    fn new(provider: Provider) -> Self {
        let timeout = Duration::from_secs(300);
        Self {
            provider,
            base_url: None,
            key: None,
            no_key_hint: String::new(),
            model: None,
            max_tokens: None,
            temperature: None,
            timeout,
        }
    }

    /// The server, such as `http://127.0.0.1:11434/v1`. Default: the provider's hosted service.
    pub fn base_url(self, url: impl Into<String>) -> Self {
        Self { base_url: Some(url.into()), ..self }
    }

    /// The key. Only a hosted service must have one.
    pub fn api_key(self, key: impl AsRef<str>) -> Self {
        Self { key: Some(Key(key.as_ref().trim().into())), ..self }
    }

    /// Says how to give a key. It ends the message of a 401 or 403 to a request that had none.
    pub fn no_key_hint(self, hint: &str) -> Self {
        Self { no_key_hint: format!(": {hint}"), ..self }
    }

    /// The model's name. A server that serves only one model may need none.
    pub fn model(self, name: impl Into<String>) -> Self {
        Self { model: Some(name.into()), ..self }
    }

    /// The longest reply. Default: the server's, or 8,192 for Anthropic, which demands a limit.
    pub fn max_tokens(self, tokens: u32) -> Self {
        Self { max_tokens: Some(tokens), ..self }
    }

    /// The sampling temperature. Default: the server's.
    pub fn temperature(self, temperature: f64) -> Self {
        Self { temperature: Some(temperature), ..self }
    }

    /// How long one request may take, from connecting to the reply's last byte. Default: 5 minutes.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Builds the client, and makes ring the process's rustls provider if it has none yet. Sends nothing.
    pub fn build(self) -> Result<Client, SetupError> {
        let url = self.url()?;
        let http = client_for(&url).default_headers(self.headers()?).timeout(self.timeout);
        let http = http.build().map_err(|error| SetupError::Http(root_cause(error)))?;
        let wants_completion_tokens =
            self.provider == Provider::OpenAi && provider::hosts_openai_models(&url);
        Ok(Client {
            http,
            provider: self.provider,
            url,
            key: self.key,
            no_key_hint: self.no_key_hint,
            model: self.model,
            max_tokens: self.max_tokens,
            wants_completion_tokens: Arc::new(wants_completion_tokens.into()),
            temperature: self.temperature,
            timeout: self.timeout,
        })
    }

    fn url(&self) -> Result<Url, SetupError> {
        let host = self.provider.host();
        let path = match self.provider {
            Provider::OpenAi => openai::path,
            Provider::Anthropic => anthropic::path,
        };
        let base = self.base_url.clone().unwrap_or_else(|| format!("https://{host}"));
        let mut url = Url::parse(&base).map_err(|_| SetupError::InvalidUrl)?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(SetupError::InvalidUrl);
        }
        if url.host_str() == Some(host) {
            self.model.as_ref().ok_or(SetupError::MissingModel)?;
            self.key.as_ref().ok_or(SetupError::MissingKey)?;
        }
        url.set_path(&path(url.path().trim_end_matches('/')));
        Ok(url)
    }

    fn headers(&self) -> Result<HeaderMap, SetupError> {
        let mut headers = HeaderMap::new();
        let (key_header, prefix) = match self.provider {
            Provider::OpenAi => ("authorization", "Bearer "),
            Provider::Anthropic => {
                headers.insert("anthropic-version", HeaderValue::from_static(anthropic::VERSION));
                ("x-api-key", "")
            }
        };
        if let Some(Key(key)) = &self.key {
            let mut value = HeaderValue::try_from(format!("{prefix}{key}"))
                .map_err(|_| SetupError::InvalidKey)?;
            value.set_sensitive(true);
            headers.insert(key_header, value);
        }
        Ok(headers)
    }
}
