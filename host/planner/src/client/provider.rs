//! The two protocols, and the hosted service of each.

use reqwest::Url;

/// The protocol that a server speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Provider {
    /// Chat completions, as served by OpenAI, Ollama, llama.cpp and vLLM.
    OpenAi,
    /// Anthropic's messages.
    Anthropic,
}

impl Provider {
    /// Whether `url` is this provider's own service, in any region, over HTTPS.
    pub fn is_own_service(self, url: &str) -> bool {
        Url::parse(url).is_ok_and(|url| url.scheme() == "https" && is_within(&url, self.host()))
    }

    pub(super) fn host(self) -> &'static str {
        match self {
            Self::OpenAi => "api.openai.com",
            Self::Anthropic => "api.anthropic.com",
        }
    }
}

/// Whether `url` is OpenAI's or Azure's, whose reasoning models refuse `max_tokens`.
pub(super) fn hosts_openai_models(url: &Url) -> bool {
    let azure =
        ["openai.azure.com", "openai.azure.us", "openai.azure.cn", "cognitiveservices.azure.com"];
    is_within(url, Provider::OpenAi.host()) || azure.iter().any(|domain| is_within(url, domain))
}

fn is_within(url: &Url, domain: &str) -> bool {
    let subdomain = url.host_str().and_then(|host| host.strip_suffix(domain));
    subdomain.is_some_and(|subdomain| subdomain.is_empty() || subdomain.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// These only parse text: no request is made.
    #[test]
    fn hosts_are_matched_by_whole_labels() {
        for (url, is_own, hosts_models) in [
            ("https://api.openai.com/v1", true, true),
            ("https://eu.api.openai.com/v1", true, true),
            ("http://api.openai.com/v1", false, true),
            ("https://team.openai.azure.com/openai/v1", false, true),
            ("https://api.openai.com.example/v1", false, false),
            ("https://api.openai.com@models.example/v1", false, false),
            ("https://myapi.openai.com/v1", false, false),
        ] {
            assert_eq!(Provider::OpenAi.is_own_service(url), is_own, "{url}");
            assert_eq!(hosts_openai_models(&Url::parse(url).unwrap()), hosts_models, "{url}");
        }
    }
}
