mod exchange;

/// Makes HTTP requests to the granted origins, and follows redirects among them.
#[planhost_sdk::plugin(name = "http", http = "*")]
mod plugin {
    use planhost_sdk::{Bytes, Json, Outputs, Raw, Result, http};

    use crate::exchange::{self, Headers, Query};

    #[derive(Outputs)]
    struct Answer {
        /// The status code.
        status: u16,
        /// The response's headers, with names in lower case.
        headers: Headers,
        /// The response's body, as text.
        body: String,
    }

    /// Fetches text. A status from 400 up fails; 408, 429 and 5xx are retryable.
    #[action(read, idempotent)]
    fn get(
        /// An http or https address.
        #[syntax("url")]
        url: String,
        /// Headers to send.
        headers: Option<Headers>,
        /// Statuses from 400 up that are not failures.
        accept_status: Option<Vec<u16>>,
        /// Parameters to add to the URL, percent-encoded. A list repeats its name, and `null` is left out.
        query: Option<Query>,
        /// The body's encoding, such as `shift_jis`, if the server states none or the wrong one.
        encoding: Option<&str>,
    ) -> Result<Answer> {
        let stated = encoding.map(shared::encoding::named).transpose()?;
        let response = exchange::send(http::get(url), headers, query, accept_status)?;
        Ok(Answer {
            status: response.status,
            headers: exchange::headers(&response),
            body: exchange::text(response, stated)?,
        })
    }

    #[derive(Outputs)]
    struct JsonAnswer {
        /// What the response's body holds.
        value: Json,
        /// The status code.
        status: u16,
        /// The response's headers, with names in lower case.
        headers: Headers,
    }

    /// Fetches JSON, and parses it. A status from 400 up fails; 408, 429 and 5xx are retryable.
    #[action(read, idempotent, schema_for = "value")]
    fn get_json(
        /// An http or https address.
        #[syntax("url")]
        url: String,
        /// Parameters to add to the URL, percent-encoded. A list repeats its name, and `null` is left out.
        query: Option<Query>,
        /// Headers to send.
        headers: Option<Headers>,
        /// A JSON Schema that `value` must fit. A literal one lets the checker see its fields.
        #[schema(r#type = "object")]
        #[allow(unused_variables, reason = "the host enforces it")]
        schema: Option<Raw>,
    ) -> Result<JsonAnswer> {
        let request = http::get(url).header("accept", "application/json");
        let response = exchange::send(request, headers, query, None)?;
        Ok(JsonAnswer {
            status: response.status,
            headers: exchange::headers(&response),
            value: exchange::json(response)?,
        })
    }

    #[derive(Outputs)]
    struct Download {
        /// The status code.
        status: u16,
        /// The response's headers, with names in lower case.
        headers: Headers,
        /// The response's body.
        bytes: Bytes,
    }

    /// Fetches binary data, as it is sent. A status from 400 up fails; 408, 429 and 5xx are retryable.
    #[action(read, idempotent)]
    fn download(
        /// An http or https address.
        #[syntax("url")]
        url: String,
        /// Headers to send.
        headers: Option<Headers>,
        /// Parameters to add to the URL, percent-encoded. A list repeats its name, and `null` is left out.
        query: Option<Query>,
    ) -> Result<Download> {
        let response = exchange::send(http::get(url).keep_compressed(), headers, query, None)?;
        Ok(Download {
            status: response.status,
            headers: exchange::headers(&response),
            bytes: response.body.into(),
        })
    }

    #[derive(Outputs)]
    struct AnyAnswer {
        /// The status code.
        status: u16,
        /// The response's headers, with names in lower case.
        headers: Headers,
        /// The response's body, if it is text.
        body: Option<String>,
        /// The response's body, if it is not text.
        bytes: Option<Bytes>,
    }

    /// Sends a request with any method. A status from 400 up fails. A POST or PATCH that may have arrived is
    /// retryable only with an `Idempotency-Key` header.
    #[action(write, destructive)]
    fn request(
        /// Such as POST, PUT, PATCH or DELETE.
        method: &str,
        /// An http or https address.
        #[syntax("url")]
        url: String,
        /// Headers to send.
        headers: Option<Headers>,
        /// Text and bytes go as they are, and `null` is no body. Anything else goes as JSON, or as a form if `Content-Type` says so.
        body: Option<Raw>,
        /// Statuses from 400 up that are not failures.
        accept_status: Option<Vec<u16>>,
        /// Parameters to add to the URL, percent-encoded. A list repeats its name, and `null` is left out.
        query: Option<Query>,
    ) -> Result<AnyAnswer> {
        let mut request = http::request(method, url);
        if let Some(body) = body {
            request = exchange::with_body(request, body, headers.as_ref())?;
        }
        let response = exchange::send(request, headers, query, accept_status)?;
        // The request has had its effect, so an answer that is not text must not make it look failed.
        let body = exchange::text(response.clone(), None).ok();
        Ok(AnyAnswer {
            status: response.status,
            headers: exchange::headers(&response),
            bytes: body.is_none().then(|| response.body.into()),
            body,
        })
    }
}
