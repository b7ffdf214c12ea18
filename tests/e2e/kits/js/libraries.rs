//! Well-known packages, from an ordinary list of dependencies. Each case expects what Node.js gives.

use super::project_from;

fn passes_its_cases(name: &str) {
    let desk = project_from(&format!("libraries/{name}"), name);
    let mut test = desk.command(&["test", name, "--no-checks"]);
    // npm may need the proxy that other tests must do without.
    let proxies = std::env::vars().filter(|(name, _)| name.to_lowercase().ends_with("_proxy"));
    crate::support::Finished::from(test.envs(proxies).output().unwrap()).exits(0);
}

#[test]
#[ignore = "make test-libraries"]
fn marked_luxon_zod_cheerio_and_yaml_work() {
    passes_its_cases("named");
}

#[test]
#[ignore = "make test-libraries"]
fn ten_more_packages_work() {
    passes_its_cases("others");
}

#[test]
#[ignore = "make test-libraries"]
fn intl_is_right_or_throws() {
    passes_its_cases("intl");
}
