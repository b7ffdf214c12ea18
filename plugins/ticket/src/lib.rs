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

    /// Opens a ticket.
    #[action(write, idempotent)]
    fn create(
        /// What the ticket is about.
        title: &str,
    ) -> Result<Ticket> {
        let origin = setting("origin")
            .ok_or_else(|| Error::new("missing-setting", "the setting `origin` is not set"))?;
        let tickets = format!("{}/tickets", origin.trim_end_matches('/'));

        // The tracker may open the ticket and its answer get lost. Until the id is known, only the key names it.
        let by_key = format!("{tickets}/by-key/{}", http::encode(&call_key()));
        defer_on_failure(&by_key)?;
        let request = http::post(&tickets)
            .header("idempotency-key", call_key())
            .json(json!({ "title": title }))?;
        let Created { id } = request.send()?.error_for_status()?.json()?;

        let url = format!("{tickets}/{id}");
        defer_on_failure(&url)?;
        dismiss(&by_key)?;
        Ok(Ticket { id, url })
    }

    /// The token is a whole address, as the setting may have changed by the time this runs.
    #[cleanup]
    fn withdraw(url: &str) -> Result<()> {
        let response = http::request("DELETE", url).send()?;
        // Not there: never opened, or withdrawn before a crash.
        if response.status != 404 {
            response.error_for_status()?;
        }
        Ok(())
    }
}
