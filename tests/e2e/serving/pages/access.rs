//! Who may see the pages, and from where.

use std::net::TcpListener;

use super::{FORM, Parked, Site, write};
use crate::serving::server::{ACME, GLOBEX, OPERATOR, Response};

/// Every page and form that is behind the token, each with a body that the operator could send.
fn requests(parked: &Parked) -> Vec<(&'static str, String, String)> {
    let Parked { run, id } = parked;
    let pages = [
        "/".to_owned(),
        "/runs".to_owned(),
        format!("/runs/{run}"),
        format!("/runs/{run}/pending"),
        format!("/runs/{run}/pending?id={id}"),
    ];
    let forms = [
        (format!("/runs/{run}/reply"), format!("id={id}&decision=approve")),
        (format!("/runs/{run}/reply"), format!("id={id}&decision=refuse")),
        (format!("/runs/{run}/reply"), format!("id={id}&decision=answer&answer=yes")),
        (format!("/runs/{run}/cancel"), String::new()),
        ("/sign-out".to_owned(), String::new()),
    ];
    let pages = pages.into_iter().map(|path| ("GET", path, String::new()));
    pages.chain(forms.map(|(path, body)| ("POST", path, body))).collect()
}

fn sign_in(site: &Site, body: &str) -> Response {
    site.server.request("POST", "/sign-in", &[FORM, ("Origin", &site.server.url)], body)
}

fn cookie(site: &Site) -> String {
    let response = sign_in(site, &format!("token={OPERATOR}"));
    response.header("set-cookie").unwrap().split(';').next().unwrap().to_owned()
}

#[test]
fn nothing_opens_without_the_operators_token() {
    let site = Site::start();
    let parked = site.park(write("note.txt", "private words"));
    let cookie = cookie(&site);
    let (name, session) = cookie.split_once('=').unwrap();
    let credentials = [
        ("X-None", String::new()),
        ("Authorization", format!("Bearer {ACME}")),
        ("Authorization", format!("Bearer {GLOBEX}")),
        ("Authorization", format!("Bearer {OPERATOR}x")),
        ("Authorization", format!("Bearer {session}")),
        ("Authorization", "Bearer ".to_owned()),
        ("Cookie", format!("{name}={OPERATOR}")),
        ("Cookie", format!("{name}=")),
    ];
    for (method, path, body) in requests(&parked) {
        for (header, value) in &credentials {
            for accept in ["text/html", "application/json"] {
                let origin = ("Origin", site.server.url.as_str());
                let headers = [(*header, value.as_str()), ("Accept", accept), origin, FORM];
                let response = site.server.request(method, &path, &headers, &body);
                assert_eq!(response.status, 401, "{method} {path} with {header}: {value}");
                assert!(!response.body.contains("private") && !response.body.contains("acme"));
            }
        }
    }
    assert_eq!(site.server.request("GET", &format!("/?token={OPERATOR}"), &[], "").status, 401);
    for token in [ACME, ""] {
        let response = sign_in(&site, &format!("token={token}"));
        assert_eq!((response.status, response.header("set-cookie")), (401, None));
    }
    site.assert_waits(&parked);
}

#[test]
fn another_origin_can_neither_read_nor_decide() {
    let site = Site::start();
    let parked = site.park(write("note.txt", "words"));
    let cookie = cookie(&site);
    let neighbour = TcpListener::bind("127.0.0.1:0").unwrap();
    let other_port = format!("http://{}", neighbour.local_addr().unwrap());
    let mut requests = requests(&parked);
    requests.push(("POST", "/sign-in".to_owned(), format!("token={OPERATOR}")));
    for (method, path, body) in requests {
        let mut marks = vec![
            ("Origin", other_port.as_str()),
            ("Origin", "null"),
            ("Sec-Fetch-Site", "same-site"),
            ("Sec-Fetch-Site", "cross-site"),
        ];
        if method == "POST" {
            marks.push(("X-None", ""));
        }
        for mark in marks {
            let response =
                site.server.request(method, &path, &[("Cookie", &cookie), mark, FORM], &body);
            assert_eq!(response.status, 403, "{method} {path} with {mark:?}");
        }
    }
    site.assert_waits(&parked);

    let headers = [("Cookie", cookie.as_str()), ("Origin", &site.server.url), FORM];
    let (path, body) =
        (format!("/runs/{}/reply", parked.run), format!("id={}&decision=approve", parked.id));
    assert_eq!(site.server.request("POST", &path, &headers, &body).status, 303);
    assert_eq!(site.ended(&parked)["status"], "succeeded");
}

#[test]
fn a_session_hides_the_token_and_ends_at_sign_out() {
    let site = Site::start();
    let response = sign_in(&site, &format!("token={OPERATOR}&next=/runs"));
    assert_eq!((response.status, response.header("location")), (303, Some("/runs")));
    let set_cookie = response.header("set-cookie").unwrap();
    assert!(set_cookie.contains("; HttpOnly; SameSite=Strict") && !set_cookie.contains(OPERATOR));

    let elsewhere = site.server.url.replace("http:", "");
    let response = sign_in(&site, &format!("token={OPERATOR}&next={elsewhere}"));
    assert_eq!(response.header("location"), Some("/"));

    let cookies = format!("other=é; {}", cookie(&site));
    let headers = [("Cookie", cookies.as_str()), ("Origin", &site.server.url)];
    assert_eq!(site.server.request("GET", "/", &headers, "").status, 200);
    assert_eq!(site.server.request("POST", "/sign-out", &headers, "").status, 303);
    assert_eq!(site.server.request("GET", "/", &headers, "").status, 401);
}

#[test]
fn no_page_may_be_framed_or_cached() {
    let site = Site::start();
    let signed_out = site.server.request("GET", "/", &[], "");
    let pages = ["/", "/runs/none"].map(|path| site.as_operator("GET", path, "text/html", ""));
    for response in pages.into_iter().chain([signed_out]) {
        let policy = response.header("content-security-policy").unwrap();
        assert!(policy.starts_with("default-src 'none'; script-src 'self';"), "{policy}");
        assert!(policy.contains("frame-ancestors 'none'"), "{policy}");
        assert_eq!(response.header("cache-control"), Some("no-store"));
    }
}
