//! The planner's settings. A flag overrides the `[planner]` table, and that the environment.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::time::Duration;

use anyhow::Context as _;
use planhost::CheckOptions;
use planhost_planner::{Client, ClientBuilder, Planner};
use serde::Deserialize;

use super::server::{self, Protocol, Server};

/// The `[planner]` table.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub(super) provider: Option<Protocol>,
    pub(super) base_url: Option<String>,
    pub(super) model: Option<String>,
    pub(super) api_key_env: Option<String>,
    max_tokens: Option<NonZeroU32>,
    temperature: Option<f64>,
    timeout_ms: Option<NonZeroU64>,
    attempts: Option<NonZeroU32>,
    initial_ms: Option<u32>,
    max_ms: Option<u32>,
    repairs: Option<u32>,
    schema: Option<bool>,
    max_actions: Option<NonZeroUsize>,
}

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Model")]
pub(super) struct Flags {
    /// The model's server, such as http://127.0.0.1:11434/v1
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// The model's name
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// The server's protocol; with --base-url it is openai unless you say otherwise
    #[arg(long)]
    pub provider: Option<Protocol>,
    /// The longest reply
    #[arg(long, value_name = "N")]
    max_tokens: Option<NonZeroU32>,
    /// How often a faulty reply is sent back [default: 3]
    #[arg(long, value_name = "N")]
    repairs: Option<u32>,
    /// How often a failing request is tried [default: 4]
    #[arg(long, value_name = "N")]
    attempts: Option<NonZeroU32>,
    /// Send no JSON Schema for the reply
    #[arg(long)]
    no_schema: bool,
}

impl Config {
    pub(super) fn with_flags(&self, flags: &Flags) -> Self {
        let mut table = self.clone();
        if flags.provider.is_some_and(|asked| self.named_protocol().is_some_and(|own| own != asked))
        {
            // They belong to the other provider, and its key must not go to this one.
            (table.base_url, table.model, table.api_key_env) = (None, None, None);
        }
        Self {
            provider: flags.provider.or(table.provider),
            base_url: flags.base_url.clone().or(table.base_url),
            model: flags.model.clone().or(table.model),
            max_tokens: flags.max_tokens.or(table.max_tokens),
            repairs: flags.repairs.or(table.repairs),
            attempts: flags.attempts.or(table.attempts),
            schema: if flags.no_schema { Some(false) } else { table.schema },
            ..table
        }
    }

    /// The protocol, where these settings decide it without the environment.
    pub(super) fn named_protocol(&self) -> Option<Protocol> {
        self.provider.or(self.base_url.as_ref().map(|_| Protocol::Openai))
    }

    pub(super) fn planner(&self, check: CheckOptions) -> anyhow::Result<Planner<Client>> {
        let millis = |ms: u32| Duration::from_millis(ms.into());
        let server = Server::choose(self, &server::variable).context(server::NONE_CHOSEN)?;
        let mut client = server.client(&server::variable)?;
        client = set(client, ClientBuilder::max_tokens, self.max_tokens.map(NonZeroU32::get));
        client = set(client, ClientBuilder::temperature, self.temperature);
        client = set(
            client,
            ClientBuilder::timeout,
            self.timeout_ms.map(|ms| Duration::from_millis(ms.get())),
        );

        let mut planner = Planner::new(client.build().map_err(|error| server.explain(error))?)
            .check_options(check);
        planner = set(planner, Planner::attempts, self.attempts.map(NonZeroU32::get));
        planner = set(planner, Planner::initial_delay, self.initial_ms.map(millis));
        planner = set(planner, Planner::max_delay, self.max_ms.map(millis));
        planner = set(planner, Planner::repairs, self.repairs);
        planner = set(planner, Planner::schema, self.schema);
        Ok(set(planner, Planner::max_actions, self.max_actions.map(NonZeroUsize::get)))
    }
}

/// Calls a builder's setter if there is a value, and else leaves its default.
pub(super) fn set<B, T>(builder: B, setter: impl FnMut(B, T) -> B, value: Option<T>) -> B {
    value.into_iter().fold(builder, setter)
}
