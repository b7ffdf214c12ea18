//! `connect ADDRESS`, and `http METHOD URL [HEADER VALUE]`, which follows redirects and answers with the body.

use std::io::Read;

use wasip2::http::outgoing_handler::handle;
use wasip2::http::types::{ErrorCode, Fields, IncomingResponse, Method, OutgoingRequest, Scheme};

use crate::commands::split;
use crate::fail;
use crate::planhost::plugin::types::Failure;

pub fn command(name: &str, argument: &str) -> Result<String, Failure> {
    if name == "connect" {
        return std::net::TcpStream::connect(argument)
            .map(|_| "connected".into())
            .map_err(|error| fail("io", error));
    }
    let (method, rest) = split(argument);
    let (url, header) = split(rest);
    let mut url = url.to_owned();
    loop {
        let response = send(method, &url, header).map_err(|error| fail("http", error))?;
        if let Some(location) = response.headers().get("location").pop() {
            url = String::from_utf8_lossy(&location).into_owned();
            continue;
        }
        let (body, mut text) = (response.consume().expect("the body is not taken"), String::new());
        let read = body.stream().expect("the stream is not taken").read_to_string(&mut text);
        return read.map(|_| text).map_err(|error| fail("io", error));
    }
}

fn send(method: &str, url: &str, header: &str) -> Result<IncomingResponse, ErrorCode> {
    let headers = Fields::new();
    if let Some((name, value)) = header.split_once(' ') {
        headers.append(name, value.as_bytes()).expect("the script gives a header");
    }
    let (scheme, rest) = url.split_once("://").expect("the script gives a URL");
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let request = OutgoingRequest::new(headers);
    request
        .set_method(&Method::Other(method.into()))
        .and_then(|()| {
            request.set_scheme(Some(if scheme == "https" { &Scheme::Https } else { &Scheme::Http }))
        })
        .and_then(|()| request.set_authority(Some(authority)))
        .and_then(|()| request.set_path_with_query(Some(path)))
        .map_err(|()| ErrorCode::HttpRequestUriInvalid)?;
    let response = handle(request, None)?;
    response.subscribe().block();
    response.get().expect("the response is ready").expect("the response is not taken")
}
