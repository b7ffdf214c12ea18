//! Failed requests.

use std::sync::{Arc, Mutex};
use std::time::{Instant, SystemTime};

use planhost_planner::ErrorCode;

use crate::server::{BOTH, fail, say};
use crate::*;

fn busy(retry_after: &str) -> Turn {
    Turn::Http {
        status: 429,
        header: Some(format!("retry-after: {retry_after}")),
        body: String::new(),
    }
}

#[tokio::test]
async fn passing_failures_are_retried() {
    for provider in BOTH {
        let statuses =
            [408, 409, 429, 500, 502, 503, 529].map(|status| fail(status, "busy", "Later"));
        let inside_200 = Turn::Http {
            status: 200,
            header: None,
            body: json!({"error": {"code": 502}}).to_string(),
        };
        for failure in statuses.into_iter().chain([Turn::HangUp, inside_200]) {
            let (planner, server) = scripted(provider, [failure, say(good_plan())]);
            assert_eq!(plan_of(ask(&planner.repairs(0)).await), good_plan());
            assert_eq!(server.seen()[0].body, server.seen()[1].body);
        }
    }
}

#[tokio::test]
async fn a_failure_that_outlasts_the_retries_names_every_request() {
    for provider in BOTH {
        let (planner, _) = scripted(provider, vec![fail(529, "overloaded_error", "Overloaded"); 5]);
        let error = ask(&planner.attempts(3)).await.unwrap_err();
        assert_eq!(
            error.to_string(),
            "ACCOMPLISH_ERROR_MAX_RETRIES_REACHED: attempt 3 of 3 failed: HTTP 529 (overloaded_error): Overloaded"
        );
        assert_eq!(error.request_ids, ["req-1", "req-2", "req-3"]);
    }
}

#[tokio::test]
async fn timeouts_are_retried() {
    for provider in BOTH {
        let server = Server::start(provider, [Turn::Stall, Turn::Stall]);
        let model = client(provider, &server).timeout(Duration::from_millis(50)).build().unwrap();
        let error =
            ask(&Planner::new(model).attempts(2).initial_delay(Duration::ZERO)).await.unwrap_err();
        assert_eq!(error.code, ErrorCode::MaxRetriesReached);
        assert!(
            error.message.starts_with("attempt 2 of 2") && error.message.ends_with("within 50 ms"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_refused_connection_is_retried() {
    // Bound but not listening: the port refuses connections, and no other test can take it.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    for provider in BOTH {
        let model =
            Client::builder(provider).base_url(format!("http://{}", socket.local_addr().unwrap()));
        let error = ask(&Planner::new(model.build().unwrap()).initial_delay(Duration::ZERO))
            .await
            .unwrap_err();
        assert_eq!(error.code, ErrorCode::MaxRetriesReached);
        assert!(
            error.message.starts_with("attempt 4 of 4") && error.message.contains("refused"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn hopeless_failures_are_not_retried() {
    let page = Turn::Http { status: 200, header: None, body: "<html>Welcome</html>".into() };
    let flood = Turn::Http { status: 200, header: None, body: " ".repeat(9 << 20) };
    let cases = [
        (fail(401, "authentication_error", "Bad key"), "HTTP 401 (authentication_error): Bad key"),
        (fail(403, "permission_error", "No"), "HTTP 403"),
        (fail(404, "not_found_error", "No such model"), "No such model"),
        (fail(429, "insufficient_quota", "Pay up"), "insufficient_quota"),
        (page, "does not speak this protocol"),
        (flood, "larger than 8 MiB"),
    ];
    for provider in BOTH {
        for (failure, expected) in cases.clone() {
            let error = ask(&scripted(provider, [failure, say(good_plan())]).0).await.unwrap_err();
            assert_eq!(error.code, ErrorCode::BrainQueryFailed);
            assert!(error.message.contains(expected), "{error}");
            assert_eq!(error.request_ids, ["req-1"]);
        }
    }
}

#[tokio::test]
async fn retry_after_replaces_the_delay() {
    let day = Duration::from_secs(86_400);
    for provider in BOTH {
        let past = httpdate::fmt_http_date(SystemTime::now() - day);
        let (planner, _) = scripted(provider, [busy("0.2"), busy(&past), say(good_plan())]);
        let (planner, started) = (planner.initial_delay(day).max_delay(day), Instant::now());
        let planned = tokio::time::timeout(Duration::from_secs(60), ask(&planner)).await;
        assert_eq!(plan_of(planned.unwrap()), good_plan());
        assert!(started.elapsed() >= Duration::from_millis(200));

        for far_off in ["86400".into(), httpdate::fmt_http_date(SystemTime::now() + day)] {
            let error = ask(&scripted(provider, [busy(&far_off)]).0).await.unwrap_err();
            assert_eq!(error.code, ErrorCode::MaxRetriesReached);
            assert!(error.message.contains("asks for a wait of 86"), "{error}");
        }
    }
}

#[tokio::test]
async fn a_refused_schema_is_dropped_for_good() {
    for provider in BOTH {
        for refusal in [
            fail(400, "invalid", "Unknown key"),
            fail(500, "server_error", "JSON schema conversion failed"),
        ] {
            let (planner, server) =
                scripted(provider, [refusal, say("Hm."), say(good_plan()), say(good_plan())]);
            let planner = planner.attempts(1);
            for _ in 0..2 {
                assert_eq!(plan_of(ask(&planner).await), good_plan());
            }
            let schemas: Vec<_> =
                server.seen().iter().map(|request| request.schema().is_some()).collect();
            assert_eq!(schemas, [true, false, false, false]);
        }
    }
}

#[tokio::test]
async fn a_bad_request_that_was_not_about_the_schema_keeps_it() {
    let too_long = fail(400, "invalid", "Too long");
    let (planner, server) =
        scripted(Provider::OpenAi, [too_long.clone(), too_long, say(good_plan())]);
    assert_eq!(ask(&planner).await.unwrap_err().code, ErrorCode::BrainQueryFailed);
    plan_of(ask(&planner).await);
    assert!(server.seen()[2].schema().is_some());
}

#[tokio::test]
async fn every_attempt_is_logged() {
    for provider in BOTH {
        let (planner, _) =
            scripted(provider, [fail(503, "busy", "Later\u{1b}[2J"), say(good_plan())]);
        let lines = Arc::new(Mutex::new(Vec::new()));
        let log = lines.clone();
        let planner =
            planner.on_attempt(move |attempt| log.lock().unwrap().push(attempt.to_string()));
        plan_of(ask(&planner).await);
        let lines = lines.lock().unwrap();
        assert!(
            lines[0].ends_with(" ms, request req-1, failed: HTTP 503 (busy): Later [2J"),
            "{lines:?}"
        );
        assert!(
            lines[1].ends_with(" ms, request req-2, response res-2, 11 tokens in, 7 out"),
            "{lines:?}"
        );
    }
}
