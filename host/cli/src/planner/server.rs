//! Which server the settings and the environment mean, and which key goes to it.

use anyhow::{anyhow, ensure};
use planhost_planner::{Client, ClientBuilder, Provider, SetupError};

use super::config::{Config, set};

pub const NONE_CHOSEN: &str = "no model is configured: give --base-url URL for a server of your own, or --model NAME \
    with OPENAI_API_KEY or ANTHROPIC_API_KEY set; a [planner] table in the config file takes the same";

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    Openai,
    Anthropic,
}

type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// An environment variable; an empty one counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

pub struct Server {
    provider: Provider,
    base_url: Option<String>,
    model: Option<String>,
    key_variable: String,
    needs_key: bool,
}

impl Server {
    /// `None` where nothing names a model or a server. A key alone chooses neither.
    pub fn choose(config: &Config, env: Environment) -> Option<Self> {
        let (provider, prefix) = match config.named_protocol().unwrap_or_else(|| guess(config, env))
        {
            Protocol::Openai => (Provider::OpenAi, "OPENAI"),
            Protocol::Anthropic => (Provider::Anthropic, "ANTHROPIC"),
        };
        let base_url = config.base_url.clone().or_else(|| env(&format!("{prefix}_BASE_URL")));
        let model = config.model.clone().or_else(|| env(&format!("{prefix}_MODEL")));
        let key_variable =
            config.api_key_env.clone().unwrap_or_else(|| format!("{prefix}_API_KEY"));
        let chosen = base_url.is_some() || model.is_some();
        chosen.then_some(Self {
            provider,
            base_url,
            model,
            key_variable,
            needs_key: config.api_key_env.is_some(),
        })
    }

    pub fn client(&self, env: Environment) -> anyhow::Result<ClientBuilder> {
        let key = env(&self.key_variable);
        // Not quoted, as people put the key itself there by mistake.
        ensure!(
            key.is_some() || !self.needs_key,
            "the variable that `api_key_env` names under [planner] is not set"
        );
        let client =
            set(Client::builder(self.provider), ClientBuilder::base_url, self.base_url.as_deref());
        Ok(set(
            set(client, ClientBuilder::model, self.model.as_deref()),
            ClientBuilder::api_key,
            key,
        ))
    }

    /// `error`, with the way to mend it.
    pub fn explain(&self, error: SetupError) -> anyhow::Error {
        match error {
            SetupError::MissingKey | SetupError::InvalidKey => {
                anyhow!("{error}: set {}", self.key_variable)
            }
            SetupError::MissingModel => {
                anyhow!("{error}: give --model NAME, or `model` under [planner]")
            }
            _ => error.into(),
        }
    }
}

fn guess(config: &Config, env: Environment) -> Protocol {
    let has = |name| env(name).is_some();
    let anthropic = match &config.model {
        _ if has("OPENAI_BASE_URL") => false,
        Some(model) => {
            model.starts_with("claude") || has("ANTHROPIC_BASE_URL") && !has("OPENAI_API_KEY")
        }
        None => !has("OPENAI_MODEL"),
    };
    if anthropic { Protocol::Anthropic } else { Protocol::Openai }
}

#[cfg(test)]
mod tests {
    use super::super::config::Flags;
    use super::*;

    fn chosen(config: &Config, variables: &[&str]) -> Option<(Provider, String)> {
        let env = |name: &str| variables.contains(&name).then(|| "set".to_owned());
        Server::choose(config, &env).map(|server| (server.provider, server.key_variable))
    }

    #[test]
    fn each_provider_gets_only_its_own_key() {
        let openai = Some((Provider::OpenAi, "OPENAI_API_KEY".to_owned()));
        let anthropic = Some((Provider::Anthropic, "ANTHROPIC_API_KEY".to_owned()));
        let cases: [(&str, &[&str], _); 9] = [
            ("", &["OPENAI_API_KEY", "ANTHROPIC_API_KEY"], &None),
            ("", &["OPENAI_MODEL", "ANTHROPIC_MODEL"], &openai),
            ("", &["OPENAI_API_KEY", "ANTHROPIC_MODEL"], &anthropic),
            ("model = 'gpt'", &["ANTHROPIC_API_KEY"], &openai),
            ("model = 'any'", &["ANTHROPIC_BASE_URL"], &anthropic),
            ("model = 'claude-x'", &["OPENAI_API_KEY"], &anthropic),
            ("model = 'claude-x'", &["OPENAI_BASE_URL"], &openai),
            ("base_url = 'u'\nmodel = 'claude-x'", &["ANTHROPIC_API_KEY"], &openai),
            ("base_url = 'u'\nprovider = 'anthropic'", &["OPENAI_API_KEY"], &anthropic),
        ];
        for (table, variables, expected) in cases {
            assert_eq!(
                &chosen(&toml::from_str(table).unwrap(), variables),
                expected,
                "{table} {variables:?}"
            );
        }

        let table: Config = toml::from_str("base_url = 'u'\napi_key_env = 'TEAM_KEY'").unwrap();
        let mut flags = Flags::default();
        flags.provider = Some(Protocol::Anthropic);
        assert_eq!(chosen(&table.with_flags(&flags), &["ANTHROPIC_MODEL"]), anthropic);
    }
}
