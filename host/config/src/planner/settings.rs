//! The planner's settings.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::time::Duration;

use planhost::PlanSyntax;
use planhost_planner::{Client, Planner, Provider};
use serde::Deserialize;

use super::server::{self, Choice, Server, Table};
use crate::Error;

/// The `[planner]` table, or `[llm]`. What it leaves out comes from the providers' usual environment variables,
/// or is the default of [`Planner`] and [`Client`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PlannerSettings {
    /// The server's protocol.
    pub provider: Option<Provider>,
    /// The server.
    pub base_url: Option<String>,
    /// The model's name.
    pub model: Option<String>,
    /// The environment variable that holds the key for this server.
    pub api_key_env: Option<String>,
    /// The longest reply.
    pub max_tokens: Option<NonZeroU32>,
    /// The sampling temperature.
    pub temperature: Option<f64>,
    /// The time for one request.
    pub timeout_ms: Option<NonZeroU64>,
    /// How often a failing request is tried.
    pub attempts: Option<NonZeroU32>,
    /// The first delay between attempts.
    pub initial_ms: Option<u32>,
    /// The longest delay between attempts.
    pub max_ms: Option<u32>,
    /// How often a faulty reply is sent back.
    pub repairs: Option<u32>,
    /// Whether requests carry a JSON Schema for the reply.
    pub schema: Option<bool>,
    /// How many actions the prompt lists.
    pub max_actions: Option<NonZeroUsize>,
    /// Whether to ask for a JSON plan or a Python script.
    pub syntax: Option<PlanSyntax>,
}

impl PlannerSettings {
    /// These settings, with `base` for what they leave out. If they choose another server than
    /// `base` does, its key is not carried over.
    #[must_use]
    pub fn or(self, mut base: Self) -> Self {
        if let (Some(own), Some(other)) = (self.provider, base.choice().named_provider())
            && own != other
        {
            base.base_url = None;
            base.model = None;
            base.api_key_env = None;
        }
        if let (Some(own), Some(other)) = (&self.base_url, &base.base_url)
            && !server::same_origin(own, other)
        {
            base.api_key_env = None;
        }
        Self {
            provider: self.provider.or(base.provider),
            base_url: self.base_url.or(base.base_url),
            model: self.model.or(base.model),
            api_key_env: self.api_key_env.or(base.api_key_env),
            max_tokens: self.max_tokens.or(base.max_tokens),
            temperature: self.temperature.or(base.temperature),
            timeout_ms: self.timeout_ms.or(base.timeout_ms),
            attempts: self.attempts.or(base.attempts),
            initial_ms: self.initial_ms.or(base.initial_ms),
            max_ms: self.max_ms.or(base.max_ms),
            repairs: self.repairs.or(base.repairs),
            schema: self.schema.or(base.schema),
            max_actions: self.max_actions.or(base.max_actions),
            syntax: self.syntax.or(base.syntax),
        }
    }

    /// The planner for these settings and this process's environment. It sends nothing yet.
    pub fn planner(&self) -> Result<Planner<Client>, Error> {
        self.planner_of(Table::Planner)
    }

    /// Whether they name a model or a server themselves, without the environment.
    pub(crate) fn names_a_model(&self) -> bool {
        self.model.is_some() || self.base_url.is_some()
    }

    pub(super) fn planner_of(&self, table: Table) -> Result<Planner<Client>, Error> {
        let mut planner = Planner::new(self.client(table)?);
        if let Some(attempts) = self.attempts {
            planner = planner.attempts(attempts.get());
        }
        if let Some(ms) = self.initial_ms {
            planner = planner.initial_delay(Duration::from_millis(ms.into()));
        }
        if let Some(ms) = self.max_ms {
            planner = planner.max_delay(Duration::from_millis(ms.into()));
        }
        if let Some(repairs) = self.repairs {
            planner = planner.repairs(repairs);
        }
        if let Some(send) = self.schema {
            planner = planner.schema(send);
        }
        if let Some(count) = self.max_actions {
            planner = planner.max_actions(count.get());
        }
        if let Some(syntax) = self.syntax {
            planner = planner.syntax(syntax);
        }
        Ok(planner)
    }

    fn client(&self, table: Table) -> Result<Client, Error> {
        let server = Server::choose(self.choice(), table, &server::variable)?;
        let mut client = server.client(&server::variable)?;
        if let Some(tokens) = self.max_tokens {
            client = client.max_tokens(tokens.get());
        }
        if let Some(temperature) = self.temperature {
            client = client.temperature(temperature);
        }
        if let Some(ms) = self.timeout_ms {
            client = client.timeout(Duration::from_millis(ms.get()));
        }
        client.build().map_err(|error| server.explain(error))
    }

    fn choice(&self) -> Choice<'_> {
        Choice {
            provider: self.provider,
            base_url: self.base_url.as_deref(),
            model: self.model.as_deref(),
            api_key_env: self.api_key_env.as_deref(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(text: &str) -> PlannerSettings {
        toml::from_str(text).unwrap()
    }

    /// The provider, and the variable whose key it would be sent. No request is made.
    fn chosen(
        settings: &PlannerSettings,
        variables: &[&str],
    ) -> Option<(Provider, Option<String>)> {
        let env = |name: &str| variables.contains(&name).then(|| "set".to_owned());
        Server::choose(settings.choice(), Table::Planner, &env)
            .ok()
            .map(|server| (server.provider, server.key_variable))
    }

    #[test]
    fn each_provider_gets_only_its_own_key() {
        let openai = Some((Provider::OpenAi, Some("OPENAI_API_KEY".to_owned())));
        let anthropic = Some((Provider::Anthropic, Some("ANTHROPIC_API_KEY".to_owned())));
        let cases: [(&str, &[&str], _); 10] = [
            ("", &["OPENAI_API_KEY", "ANTHROPIC_API_KEY"], &None),
            ("", &["OPENAI_MODEL", "ANTHROPIC_MODEL"], &openai),
            ("", &["OPENAI_API_KEY", "ANTHROPIC_MODEL"], &anthropic),
            ("model = 'gpt'", &["ANTHROPIC_API_KEY"], &openai),
            ("model = 'any'", &["ANTHROPIC_BASE_URL"], &anthropic),
            ("model = 'claude-x'", &["OPENAI_API_KEY"], &anthropic),
            ("model = 'claude-x'", &["OPENAI_BASE_URL"], &openai),
            ("base_url = 'https://eu.api.openai.com'", &["OPENAI_API_KEY"], &openai),
            (
                "base_url = 'u'\nmodel = 'claude-x'",
                &["ANTHROPIC_API_KEY"],
                &Some((Provider::OpenAi, None)),
            ),
            (
                "base_url = 'u'\nprovider = 'anthropic'",
                &["OPENAI_API_KEY"],
                &Some((Provider::Anthropic, None)),
            ),
        ];
        for (text, variables, expected) in cases {
            assert_eq!(&chosen(&table(text), variables), expected, "{text} {variables:?}");
        }

        let overridden =
            table("provider = 'anthropic'").or(table("base_url = 'u'\napi_key_env = 'TEAM_KEY'"));
        assert_eq!(chosen(&overridden, &["ANTHROPIC_MODEL"]), anthropic);
    }
}
