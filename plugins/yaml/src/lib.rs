mod tags;

/// Reads YAML.
#[planhost_sdk::plugin]
mod yaml {
    use planhost_sdk::{Error, Json, Result, json};
    use serde_saphyr::UserMessageFormatter;
    use shared::fence::unfenced;

    /// Parses one YAML document. Only `true` and `false` are booleans, so `no` stays text.
    #[action(pure, idempotent)]
    #[output(value = "What the document holds; `null` if the text is empty.")]
    fn parse(
        /// The YAML text.
        text: &str,
    ) -> Result<Json> {
        let mut documents = parse_all(text)?;
        if documents.len() > 1 {
            let message =
                format!("the text holds {} documents: use yaml.parse_all", documents.len());
            return Err(Error::new("invalid-yaml", message));
        }
        Ok(documents.pop().unwrap_or_default())
    }

    /// Parses YAML that has several documents, with `---` between them.
    #[action(pure, idempotent)]
    #[output(documents = "What each document holds. Empty ones are left out.")]
    fn parse_all(
        /// The YAML text.
        text: &str,
    ) -> Result<Vec<Json>> {
        // The library's budget bounds the depth, and how far aliases may expand.
        let options = serde_saphyr::options! {
            // Real files use one anchor hundreds of times, and the other bounds already stop a bomb.
            budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false, },
            alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: 100_000, },
            strict_booleans: true,
            // `01234` is a postcode more often than a number.
            leading_zero_numbers_as_strings: true,
            allow_numeric_underscores: false,
            with_snippet: false,
        };
        let text = unfenced(text);
        let documents =
            serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
                let cause = error.render_with_formatter(&UserMessageFormatter);
                let failure = Error::new(
                    "invalid-yaml",
                    format!("the text cannot be read as YAML: {cause:.500}"),
                );
                match error.location() {
                    Some(at) => failure.details(json!({"line": at.line(), "column": at.column()})),
                    None => failure,
                }
            })?;
        crate::tags::warn_of_dropped(text);
        Ok(documents)
    }
}
