mod jq;

/// Parses, writes and queries JSON.
#[planhost_sdk::plugin(name = "json")]
mod plugin {
    use planhost_sdk::{Error, Json, Result, json, serde_json};

    /// Parses JSON text.
    #[action(pure, idempotent)]
    #[output(value = "What the text holds.")]
    fn parse(
        /// One JSON document.
        text: &str,
    ) -> Result<Json> {
        serde_json::from_str(text.trim_start_matches('\u{FEFF}')).map_err(|error| {
            let position = json!({"line": error.line(), "column": error.column()});
            Error::new("invalid-json", format!("the text is not JSON: {error}")).details(position)
        })
    }

    /// Writes a value as JSON text.
    #[action(pure, idempotent)]
    #[output(text = "The JSON.")]
    fn format(
        /// Anything.
        value: Json,
        /// Whether to indent it over several lines.
        #[default(false)]
        pretty: bool,
    ) -> String {
        if pretty { format!("{value:#}") } else { value.to_string() }
    }

    /// Picks from, filters, sorts or reshapes a value with a jq filter.
    #[action(pure, idempotent)]
    #[output(value = "The filter's result: a list if there are several, `null` if there is none.")]
    fn query(
        /// The filter's input.
        value: Json,
        /// A jq filter, such as `map(select(.ok)) | length`. In `[…]` it always gives a list.
        filter: &str,
    ) -> Result<Json> {
        let mut results = crate::jq::run(filter, value)?;
        Ok(if results.len() > 1 { results.into() } else { results.pop().unwrap_or_default() })
    }
}
