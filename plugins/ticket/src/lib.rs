/// Opens tickets in the tracker at the setting `origin`, and withdraws them if the run fails.
#[planhost_sdk::plugin(http = "*")]
mod ticket {
    use planhost_sdk::{
        Error, Outputs, Result, call_key, defer_on_failure, dismiss, http, json, setting,
    };

    #[planhost_sdk::data]
    struct Created {
        id: u64,
    }

    #[derive(Outputs)]
    struct Ticket {
        /// The ticket's number.
        id: u64,
        /// Its address.
        url: String,
    }

    /// What to delete. It holds the whole address, as the setting may have changed by the time the hook runs.
    #[planhost_sdk::data]
    struct Undo {
        url: String,
        key: String,
    }

    /// Opens a ticket.
    #[action(write, idempotent)]
    fn create(
        /// What the ticket is about.
        title: &str,
    ) -> Result<Ticket> {
        let origin = setting("origin")
            .ok_or_else(|| Error::new("missing-setting", "the setting `origin` is not set"))?;
        let origin = origin.trim_end_matches('/');
        let tickets = format!("{origin}/tickets");

        // The tracker may open the ticket and its answer get lost. Until the id is known, only the key names it.
        let by_key = Undo { url: format!("{origin}/pending"), key: call_key() };
        defer_on_failure(&by_key)?;
        let request = http::post(&tickets)
            .header("idempotency-key", call_key())
            .json(json!({ "title": title }))?;
        let Created { id } = request.send()?.error_for_status()?.json()?;

        let url = format!("{tickets}/{id}");
        defer_on_failure(Undo { url: url.clone(), key: call_key() })?;
        dismiss(&by_key)?;
        Ok(Ticket { id, url })
    }

    #[cleanup]
    fn withdraw(undo: Undo) -> Result<()> {
        let response =
            http::request("DELETE", undo.url).header("idempotency-key", undo.key).send()?;
        // Not there: never opened, or withdrawn before a crash.
        if response.status != 404 {
            response.error_for_status()?;
        }
        Ok(())
    }
}
