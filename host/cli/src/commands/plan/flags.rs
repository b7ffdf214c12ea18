//! The flags that override the `[planner]` table.

use std::num::NonZeroU32;

use planhost_config::PlannerSettings;
use planhost_planner::Provider;

use crate::commands::syntax::SyntaxName;

#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub struct Flags {
    /// The model's server, such as http://127.0.0.1:11434/v1
    #[arg(long, value_name = "URL")]
    #[allow(rustdoc::bare_urls, reason = "this is the text of --help")]
    base_url: Option<String>,
    /// The model's name
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// The server's protocol; with --base-url it is openai unless you say otherwise
    #[arg(long)]
    provider: Option<Protocol>,
    /// The environment variable that holds the server's key
    #[arg(long, value_name = "NAME")]
    api_key_env: Option<String>,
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
    /// Ask for a JSON plan or a Python script [default: json]
    #[arg(long)]
    syntax: Option<SyntaxName>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Protocol {
    Openai,
    Anthropic,
}

impl Flags {
    pub fn settings(&self) -> PlannerSettings {
        let mut settings = PlannerSettings::default();
        settings.provider = self.provider.map(|protocol| match protocol {
            Protocol::Openai => Provider::OpenAi,
            Protocol::Anthropic => Provider::Anthropic,
        });
        settings.base_url = self.base_url.clone();
        settings.model = self.model.clone();
        settings.api_key_env = self.api_key_env.clone();
        settings.max_tokens = self.max_tokens;
        settings.repairs = self.repairs;
        settings.attempts = self.attempts;
        settings.schema = self.no_schema.then_some(false);
        settings.syntax = self.syntax.map(Into::into);
        settings
    }
}
