//! Which server the settings and the environment mean, and which key goes to it.

use planhost_planner::{Client, ClientBuilder, Provider, SetupError};
use url::Url;

use crate::Error;

const NONE_CHOSEN: &str = "no model is configured: give --base-url URL for a server of your own, or --model NAME \
    with OPENAI_API_KEY or ANTHROPIC_API_KEY set; a [planner] table in the config file takes the same";
const HOW_TO_NAME_A_KEY: &str = "a provider's usual key goes only to its own service, so name the variable that holds \
    this server's key with";

type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// An environment variable; an empty one counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// The table that settings come from. Only the planner's have flags too.
#[derive(Clone, Copy)]
pub enum Table {
    Planner,
    Llm,
}

impl Table {
    /// The ways to give the setting `key`.
    fn ways_to_give(self, key: &str) -> String {
        match self {
            Self::Planner => {
                format!("--{} NAME, or `{key}` under [planner]", key.replace('_', "-"))
            }
            Self::Llm => format!("`{key}` under [llm]"),
        }
    }
}

/// The settings that choose a server.
#[derive(Clone, Copy)]
pub struct Choice<'a> {
    pub provider: Option<Provider>,
    pub base_url: Option<&'a str>,
    pub model: Option<&'a str>,
    pub api_key_env: Option<&'a str>,
}

impl Choice<'_> {
    /// The provider, where the settings decide it without the environment.
    pub fn named_provider(self) -> Option<Provider> {
        self.provider.or(self.base_url.map(|_| Provider::OpenAi))
    }

    fn guess_provider(self, env: Environment) -> Provider {
        let has = |name| env(name).is_some();
        let anthropic = match self.model {
            _ if has("OPENAI_BASE_URL") => false,
            Some(model) => {
                model.starts_with("claude") || has("ANTHROPIC_BASE_URL") && !has("OPENAI_API_KEY")
            }
            None => !has("OPENAI_MODEL"),
        };
        if anthropic { Provider::Anthropic } else { Provider::OpenAi }
    }
}

pub struct Server {
    pub provider: Provider,
    base_url: Option<String>,
    model: Option<String>,
    /// `None` if no key may be sent.
    pub key_variable: Option<String>,
    /// Whether the user named `key_variable`, which must then be set.
    needs_key: bool,
    table: Table,
}

impl Server {
    /// Fails where nothing names a model or a server. A key alone chooses neither.
    pub fn choose(choice: Choice, table: Table, env: Environment) -> Result<Self, Error> {
        let provider = choice.named_provider().unwrap_or_else(|| choice.guess_provider(env));
        let prefix = if provider == Provider::Anthropic { "ANTHROPIC" } else { "OPENAI" };
        let url_in_env = env(&format!("{prefix}_BASE_URL"));
        let takes_usual_key = choice.base_url.is_none_or(|url| {
            provider.is_own_service(url)
                || url_in_env.as_ref().is_some_and(|other| same_origin(url, other))
        });
        let usual_key = takes_usual_key.then(|| format!("{prefix}_API_KEY"));

        let base_url = choice.base_url.map(String::from).or(url_in_env);
        let model = choice.model.map(String::from).or_else(|| env(&format!("{prefix}_MODEL")));
        if base_url.is_none() && model.is_none() {
            return Err(Error::Planner(NONE_CHOSEN.into()));
        }
        let key_variable = choice.api_key_env.map(String::from).or(usual_key);
        Ok(Self {
            provider,
            base_url,
            model,
            key_variable,
            needs_key: choice.api_key_env.is_some(),
            table,
        })
    }

    pub fn client(&self, env: Environment) -> Result<ClientBuilder, Error> {
        let mut client = Client::builder(self.provider).no_key_hint(&self.how_to_give_a_key());
        match self.key_variable.as_deref().and_then(env) {
            Some(key) => client = client.api_key(key),
            // The name is not quoted, as people put the key itself there by mistake.
            None if self.needs_key => {
                let setting = match self.table {
                    Table::Planner => "--api-key-env or `api_key_env`",
                    Table::Llm => "`api_key_env` under [llm]",
                };
                return Err(Error::Planner(format!(
                    "the variable that {setting} names is not set"
                )));
            }
            None => {}
        }
        if let Some(url) = &self.base_url {
            client = client.base_url(url);
        }
        if let Some(model) = &self.model {
            client = client.model(model);
        }
        Ok(client)
    }

    /// `error`, with the way to mend it.
    pub fn explain(&self, error: SetupError) -> Error {
        Error::Planner(match error {
            SetupError::MissingKey | SetupError::InvalidKey => {
                format!("{error}: {}", self.how_to_give_a_key())
            }
            SetupError::MissingModel => {
                format!("{error}: give {}", self.table.ways_to_give("model"))
            }
            _ => error.to_string(),
        })
    }

    fn how_to_give_a_key(&self) -> String {
        match &self.key_variable {
            Some(name) => format!("set {name}"),
            None => format!("{HOW_TO_NAME_A_KEY} {}", self.table.ways_to_give("api_key_env")),
        }
    }
}

/// Whether two URLs have the same scheme, host and port.
pub fn same_origin(one: &str, other: &str) -> bool {
    matches!((Url::parse(one), Url::parse(other)), (Ok(one), Ok(other)) if one.origin() == other.origin())
}
