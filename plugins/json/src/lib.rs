mod jq;

/// Parses, writes and queries JSON.
#[planhost_sdk::plugin(name = "json")]
mod plugin {
    use planhost_sdk::{Error, Json, Raw, Result, json, serde_json};

    /// Parses JSON text.
    #[action(pure, idempotent, schema_for = "value")]
    #[output(value = "What the text holds.")]
    fn parse(
        /// One JSON document.
        text: &str,
        /// A JSON Schema that `value` must fit. A literal one lets the checker see its fields.
        #[schema(r#type = "object")]
        #[allow(unused_variables, reason = "the host enforces it")]
        schema: Option<Raw>,
    ) -> Result<Json> {
        let text = shared::fence::unfenced(text);
        serde_json::from_str(text).map_err(|error| {
            let (line, column) = (error.line(), error.column());
            let rest = text
                .lines()
                .nth(line.saturating_sub(1))
                .and_then(|it| it.get(column.saturating_sub(1)..));
            let place = rest.map(|rest| format!(", at `{rest:.20}`")).unwrap_or_default();
            Error::new("invalid-json", format!("the text is not JSON: {error}{place}"))
                .details(json!({"line": line, "column": column}))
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
    #[output(
        value = "The list of results if the filter iterates, as `.[]` does. Otherwise its one result, or `null`."
    )]
    fn query(
        /// The filter's input.
        value: Json,
        /// A jq filter, such as `map(select(.ok)) | length`. `first(…)` makes one value of several.
        #[syntax("jq")]
        filter: &str,
    ) -> Result<Json> {
        crate::jq::query(filter, value)
    }
}
