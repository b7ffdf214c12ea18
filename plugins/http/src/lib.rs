mod exchange;

/// Makes HTTP requests to the granted origins, and follows redirects among them.
#[planhost_sdk::plugin(name = "http", http = "*")]
mod plugin {
    use planhost_sdk::{Bytes, Level, Outputs, Raw, Result, http, log};

    use crate::exchange::{self, Headers};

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
        url: String,
        /// Headers to send.
        headers: Option<Headers>,
        /// Statuses from 400 up that are not failures.
        accept_status: Option<Vec<u16>>,
    ) -> Result<Answer> {
        let response = exchange::send(http::get(url), headers, accept_status)?;
        Ok(Answer {
            status: response.status,
            headers: exchange::headers(&response),
            body: exchange::text(response)?,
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

    /// Fetches binary data. A status from 400 up fails; 408, 429 and 5xx are retryable.
    #[action(read, idempotent)]
    fn download(
        /// An http or https address.
        url: String,
        /// Headers to send.
        headers: Option<Headers>,
    ) -> Result<Download> {
        let response = exchange::send(http::get(url), headers, None)?;
        Ok(Download {
            status: response.status,
            headers: exchange::headers(&response),
            bytes: response.body.into(),
        })
    }

    /// Sends a request with any method. A status from 400 up fails; 408, 429 and 5xx are retryable.
    #[action(write, destructive)]
    fn request(
        /// Such as POST, PUT, PATCH or DELETE.
        method: &str,
        /// An http or https address.
        url: String,
        /// Headers to send.
        headers: Option<Headers>,
        /// Text and bytes go as they are, anything else as JSON.
        body: Option<Raw>,
        /// Statuses from 400 up that are not failures.
        accept_status: Option<Vec<u16>>,
    ) -> Result<Answer> {
        let mut request = http::request(method, url);
        if let Some(body) = body {
            request = request.header("content-type", body.media_type()).body(body.into_bytes());
        }
        let response = exchange::send(request, headers, accept_status)?;
        // The request has had its effect, so an odd answer must not make it look failed.
        let body = exchange::text(response.clone()).unwrap_or_else(|_| {
            log(Level::Warn, "the response is not text: what could not be decoded is replaced");
            String::from_utf8_lossy(&response.body).into()
        });
        Ok(Answer { status: response.status, headers: exchange::headers(&response), body })
    }
}
