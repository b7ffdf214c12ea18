//! What goes over the wire, and what never leaves.

use planhost_planner::{ErrorCode, SetupError};

use crate::server::{BOTH, fail, say};
use crate::*;

const KEY: &str = "sk-made-up-for-tests";

#[tokio::test]
async fn each_protocol_has_its_path_headers_and_settings() {
    let protocols = [
        (Provider::OpenAi, "/v1/chat/completions", "authorization", format!("Bearer {KEY}")),
        (Provider::Anthropic, "/v1/messages", "x-api-key", KEY.into()),
    ];
    for (provider, path, header, value) in protocols {
        for (suffix, prefix) in
            [("", ""), ("/v1", ""), ("/v1/", ""), (path, ""), ("/proxy/v1", "/proxy")]
        {
            let server = Server::start(provider, [say(good_plan())]);
            let model =
                client(provider, &server).base_url(format!("{}{suffix}", server.url)).api_key(KEY);
            plan_of(
                ask(&Planner::new(model.max_tokens(99).temperature(0.5).build().unwrap())).await,
            );
            let request = &server.seen()[0];
            assert_eq!(request.path, format!("{prefix}{path}"));
            assert_eq!(request.headers[header], value);
            assert_eq!(
                request.headers.contains_key("anthropic-version"),
                provider == Provider::Anthropic
            );
            let settings =
                ["model", "max_tokens", "temperature"].map(|key| request.body[key].clone());
            assert_eq!(settings, [json!("scripted"), json!(99), json!(0.5)]);
        }
    }
}

#[tokio::test]
async fn a_local_server_needs_no_key_and_no_model_name() {
    let server = Server::start(Provider::OpenAi, [say(good_plan())]);
    let model = Client::builder(Provider::OpenAi).base_url(&server.url).build().unwrap();
    plan_of(ask(&Planner::new(model)).await);
    let request = &server.seen()[0];
    assert!(!request.headers.contains_key("authorization") && request.body.get("model").is_none());
}

#[tokio::test]
async fn a_key_never_shows_even_where_the_server_quotes_it() {
    for provider in BOTH {
        let server = Server::start(provider, [fail(401, "auth", &format!("Incorrect key: {KEY}"))]);
        let builder = client(provider, &server).api_key(KEY);
        let model = builder.clone().build().unwrap();
        let (planner, catalog) = (Planner::new(model.clone()), catalog());
        let mut session = planner.session(&catalog, "Count");
        let error = session.advance().await.unwrap_err();
        assert!(error.message.ends_with("Incorrect key: [redacted]"), "{error}");
        assert!(!format!("{builder:?} {model:?} {error:?} {:?}", session.attempts()).contains(KEY));
    }
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = Server::start(Provider::Anthropic, [say(good_plan())]);
    let header = Some(format!("location: {}/v1/messages", elsewhere.url));
    let (planner, _) =
        scripted(Provider::Anthropic, [Turn::Http { status: 307, header, body: String::new() }]);
    assert_eq!(ask(&planner).await.unwrap_err().message, "HTTP 307");
    assert!(elsewhere.seen().is_empty());
}

#[tokio::test]
async fn a_tls_failure_is_final_and_shows_no_secret_of_the_url() {
    let server = Server::start(Provider::OpenAi, []);
    let url = server.url.replace("http://", "https://user:secret@") + "/v1?key=secret";
    let model = Client::builder(Provider::OpenAi).base_url(url).build().unwrap();
    let error = ask(&Planner::new(model)).await.unwrap_err();
    assert_eq!(error.code, ErrorCode::BrainQueryFailed, "{error}");
    assert!(!error.message.contains("secret"), "{error}");
}

#[test]
fn bad_settings_fail_before_any_request() {
    for provider in BOTH {
        let builder = || Client::builder(provider);
        assert!(matches!(builder().api_key(KEY).build(), Err(SetupError::MissingModel)));
        assert!(matches!(builder().model("m").build(), Err(SetupError::MissingKey)));
        assert!(matches!(
            builder().base_url("localhost:11434").build(),
            Err(SetupError::InvalidUrl)
        ));
        assert!(matches!(
            builder().base_url("http://127.0.0.1").api_key("a\nb").build(),
            Err(SetupError::InvalidKey)
        ));
    }
}
