//! One request and its response, over `wasi:http`.

use wasip2::http::outgoing_handler;
use wasip2::http::types::{
    ErrorCode, Fields, IncomingResponse, Method, OutgoingBody, OutgoingRequest, Scheme,
    http_error_code,
};
use wasip2::io::streams::StreamError;

use super::Request;
use super::response::{NOT_REPEATED, Response};
use super::url::Url;
use crate::{Error, Result, json};

/// The most that `blocking-write-and-flush` takes.
const WRITE_CHUNK: usize = 4096;
const READ_CHUNK: u64 = 256 * 1024;

pub fn exchange(request: &Request, url: &Url) -> Result<Response> {
    let failure = |code| failure(code, url, request);
    let outgoing = prepare(request, url)?;
    let body = outgoing.body().map_err(|()| invalid("its body"))?;
    let pending = outgoing_handler::handle(outgoing, None).map_err(failure)?;
    // A server may answer before it has read the body, so the response tells what a failed write means.
    let _ = write_body(body, &request.body);
    pending.subscribe().block();
    let answer = pending.get().and_then(Result::ok).unwrap_or(Err(ErrorCode::ConnectionTerminated));
    answer.and_then(|incoming| read(&incoming, url, request.repeatable)).map_err(failure)
}

fn prepare(request: &Request, url: &Url) -> Result<OutgoingRequest> {
    let headers = Fields::new();
    let set = |name: &str, value: &str| {
        headers.set(name, &[value.into()]).map_err(|_| invalid(&format!("header `{name}`")))
    };
    set("user-agent", "planhost")?;
    for (name, value) in &request.headers {
        set(name, value)?;
    }
    let method = match request.method.as_str() {
        "GET" => Method::Get,
        "HEAD" => Method::Head,
        "POST" => Method::Post,
        "PUT" => Method::Put,
        "PATCH" => Method::Patch,
        "DELETE" => Method::Delete,
        "OPTIONS" => Method::Options,
        other => Method::Other(other.into()),
    };
    // Without a length the body goes in chunks, which many servers refuse.
    if !request.body.is_empty() || matches!(method, Method::Post | Method::Put | Method::Patch) {
        set("content-length", &request.body.len().to_string())?;
    }
    let outgoing = OutgoingRequest::new(headers);
    outgoing.set_method(&method).map_err(|()| invalid(&format!("method `{}`", request.method)))?;
    let scheme = if url.scheme == "https" { Scheme::Https } else { Scheme::Http };
    (outgoing.set_scheme(Some(&scheme)))
        .and_then(|()| outgoing.set_authority(Some(&url.authority)))
        .and_then(|()| outgoing.set_path_with_query(Some(&url.target)))
        .map_err(|()| Error::new("invalid-url", format!("`{url}` is not a valid address")))?;
    Ok(outgoing)
}

fn write_body(body: OutgoingBody, bytes: &[u8]) -> Option<()> {
    let stream = body.write().ok()?;
    bytes.chunks(WRITE_CHUNK).try_for_each(|chunk| stream.blocking_write_and_flush(chunk)).ok()?;
    drop(stream);
    OutgoingBody::finish(body, None).ok()
}

fn read(incoming: &IncomingResponse, url: &Url, repeatable: bool) -> Result<Response, ErrorCode> {
    let entries = incoming.headers().entries().into_iter();
    let headers = entries
        .map(|(name, value)| (name.to_ascii_lowercase(), String::from_utf8_lossy(&value).into()));
    let mut response = Response {
        url: url.to_string(),
        status: incoming.status(),
        headers: headers.collect(),
        body: Vec::new(),
        repeatable,
    };
    let body = incoming.consume().map_err(|()| ErrorCode::HttpResponseIncomplete)?;
    let stream = body.stream().map_err(|()| ErrorCode::HttpResponseIncomplete)?;
    loop {
        match stream.blocking_read(READ_CHUNK) {
            Ok(chunk) => response.body.extend(chunk),
            Err(StreamError::Closed) => return Ok(response),
            Err(StreamError::LastOperationFailed(error)) => {
                return Err(http_error_code(&error).unwrap_or(ErrorCode::HttpResponseIncomplete));
            }
        }
    }
}

fn invalid(part: &str) -> Error {
    Error::new("invalid-request", format!("the request cannot be sent with {part}"))
}

fn failure(code: ErrorCode, url: &Url, request: &Request) -> Error {
    use ErrorCode as E;
    let permanent = |code, cause: &str| Error::new(code, format!("{url}: {cause}"));
    let maybe_sent = |cause: &str| match request.repeatable {
        true => permanent("connection-failed", cause).retryable(),
        false => permanent("connection-failed", &format!("{cause}. {NOT_REPEATED}")),
    };
    let not_sent = |cause: &str| match request.may_have_arrived {
        true => maybe_sent(cause),
        false => permanent("connection-failed", cause).retryable(),
    };
    let error = match &code {
        E::HttpRequestDenied | E::DestinationIpProhibited => {
            permanent("permission-denied", "the request is not allowed")
        }
        E::HttpRequestUriInvalid | E::HttpRequestUriTooLong => {
            permanent("invalid-url", "the address is not valid")
        }
        E::HttpRequestMethodInvalid => permanent("invalid-request", "the method is not valid"),
        E::TlsCertificateError => permanent("tls-error", "the server's certificate is not trusted"),
        E::TlsProtocolError | E::TlsAlertReceived(_) => {
            permanent("tls-error", "no secure connection could be made")
        }
        E::HttpResponseBodySize(_)
        | E::HttpResponseHeaderSectionSize(_)
        | E::HttpResponseHeaderSize(_) => {
            permanent("invalid-response", "the response is too large")
        }
        E::DnsError(_) | E::DnsTimeout | E::DestinationNotFound => {
            not_sent("the host's name was not found")
        }
        E::ConnectionRefused => not_sent("the connection was refused"),
        E::ConnectionTimeout | E::DestinationUnavailable | E::DestinationIpUnroutable => {
            not_sent("the server cannot be reached")
        }
        E::ConnectionReadTimeout | E::ConnectionWriteTimeout | E::HttpResponseTimeout => {
            maybe_sent("the server did not answer in time")
        }
        E::ConnectionTerminated | E::HttpResponseIncomplete | E::HttpProtocolError => {
            maybe_sent("the response broke off, or is not HTTP")
        }
        E::InternalError(Some(cause)) => maybe_sent(cause),
        other => maybe_sent(&format!("{other:?}")),
    };
    error.details(json!({"url": url.to_string()}))
}
