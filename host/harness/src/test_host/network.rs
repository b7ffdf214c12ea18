//! CannedReply HTTP replies, in place of a network.

use std::collections::BTreeMap;

use http::header::CONTENT_TYPE;
use http::{HeaderValue, Method, Request, Response, StatusCode};
use regex::Regex;
use serde::Deserialize;
use serde_json::Value as Json;
use url::Url;

use crate::error::{Problem, refuse};
use crate::notation;

/// One `[[http]]` table of a case.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    /// A method and a URL, in which `*` stands for any text.
    request: String,
    status: Option<u16>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    body: Option<Json>,
    error: Option<String>,
}

type Answer = Result<Response<Vec<u8>>, String>;

struct CannedReply {
    /// Matches a request's [`line`].
    request: Regex,
    origin: String,
    answer: Answer,
    used: bool,
}

/// What answers a plugin's requests during one run, and remembers them.
#[derive(Default)]
pub struct FakeNetwork {
    canned: Vec<CannedReply>,
    /// Answers a request that has no canned reply with an empty JSON object.
    pub answers_all: bool,
    /// Answers a `DELETE` that was sent before with 404, as a server would.
    pub deletes_once: bool,
    pub requests: Vec<Request<Vec<u8>>>,
    /// The requests that had no canned reply.
    pub unmatched: Vec<String>,
}

impl FakeNetwork {
    pub fn new(replies: &[Reply]) -> Result<Self, Problem> {
        let compile = |reply: &Reply| {
            reply
                .compile()
                .map_err(|problem| problem.at(format_args!("[[http]] `{}`", reply.request)))
        };
        Ok(Self {
            canned: replies.iter().map(compile).collect::<Result<_, _>>()?,
            ..Self::default()
        })
    }

    pub fn origins(&self) -> impl Iterator<Item = &str> {
        self.canned.iter().map(|canned| canned.origin.as_str())
    }

    pub fn answer(&mut self, request: Request<Vec<u8>>) -> Answer {
        let asked = line(&request);
        let gone = self.deletes_once
            && request.method() == Method::DELETE
            && self.requests.iter().any(|earlier| line(earlier) == asked);
        self.requests.push(request);
        if gone {
            return Ok(empty_object(StatusCode::NOT_FOUND));
        }
        let mut last = None;
        for canned in self.canned.iter_mut().filter(|canned| canned.request.is_match(&asked)) {
            if !std::mem::replace(&mut canned.used, true) {
                return canned.answer.clone();
            }
            last = Some(&canned.answer);
        }
        if let Some(answer) = last {
            return answer.clone();
        }
        self.unmatched.push(asked);
        if self.answers_all {
            Ok(empty_object(StatusCode::OK))
        } else {
            Err("the case has no reply to this request".into())
        }
    }
}

impl Reply {
    fn compile(&self) -> Result<CannedReply, Problem> {
        let parsed = self
            .request
            .trim()
            .split_once(' ')
            .and_then(|(method, url)| Some((method, Url::parse(url).ok()?)));
        let Some((method, url)) =
            parsed.filter(|(_, url)| matches!(url.scheme(), "http" | "https"))
        else {
            refuse!("`request` is a method and a whole URL, as in \"GET https://example.com/a\"")
        };
        let line = format!("{} {url}", method.to_ascii_uppercase());
        let request = Regex::new(&format!(
            "^{}$",
            line.split('*').map(regex::escape).collect::<Vec<_>>().join(".*")
        ))?;
        Ok(CannedReply {
            request,
            origin: url.origin().ascii_serialization(),
            answer: self.answer()?,
            used: false,
        })
    }

    fn answer(&self) -> Result<Answer, Problem> {
        if let Some(error) = &self.error {
            if self.status.is_some() || self.body.is_some() || !self.headers.is_empty() {
                refuse!(
                    "`error` means that no reply comes: leave out `status`, `headers` and `body`"
                );
            }
            return Ok(Err(error.clone()));
        }
        let head = Response::builder().status(self.status.unwrap_or(200));
        let head = self.headers.iter().fold(head, |head, (name, value)| head.header(name, value));
        let mut response =
            head.body(self.body.as_ref().map(notation::contents).transpose()?.unwrap_or_default())?;
        if self.body.as_ref().is_some_and(notation::is_document) {
            mark_json(&mut response);
        }
        Ok(Ok(response))
    }
}

/// The method and the URL in their normal forms, such as `GET https://example.com/`.
pub fn line(request: &Request<Vec<u8>>) -> String {
    let uri = request.uri().to_string();
    format!("{} {}", request.method(), Url::parse(&uri).map_or(uri, String::from))
}

fn empty_object(status: StatusCode) -> Response<Vec<u8>> {
    let mut response = Response::new(b"{}".to_vec());
    *response.status_mut() = status;
    mark_json(&mut response);
    response
}

fn mark_json(response: &mut Response<Vec<u8>>) {
    response
        .headers_mut()
        .entry(CONTENT_TYPE)
        .or_insert(HeaderValue::from_static("application/json"));
}
