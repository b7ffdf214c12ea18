//! Takes the configured secrets out of what a server sends back, as many quote a token that they refuse.

use reqwest::Url;
use serde_json::{Map, Value as Json};

const HIDDEN: &str = "[hidden]";
/// A header or query parameter with one of these in its name holds a credential.
const CREDENTIAL_WORDS: [&str; 7] =
    ["auth", "cookie", "credential", "key", "pass", "secret", "token"];
/// Shorter text also occurs by chance. In a result that would be a wrong value, so the bar is higher there.
const SHORTEST_IN_ERROR: usize = 4;
const SHORTEST_IN_RESULT: usize = 12;
/// Some services put the key into the path.
const SHORTEST_KEY_IN_PATH: usize = 20;

#[derive(Default)]
pub struct Secrets {
    /// The longest first, so that no end of one is left over.
    all: Vec<Secret>,
}

struct Secret {
    text: String,
    /// Any other variable may be data that results rightly hold, such as the name of a project.
    is_credential: bool,
}

impl Secrets {
    pub fn add_header(&mut self, name: &str, template: &str, value: &str) {
        let is_credential = names_credential(name);
        self.add_variables(template, is_credential);
        if is_credential {
            // What follows `Bearer`.
            self.add(value.rsplit(' ').next().unwrap_or(value), true);
        }
    }

    pub fn add_url(&mut self, template: &str, url: &Url) {
        self.add_variables(template, false);
        self.add(url.password().unwrap_or_default(), true);
        for (_, value) in url.query_pairs().filter(|(name, _)| names_credential(name)) {
            self.add(&value, true);
        }
        for segment in url.path().split('/').filter(|it| it.len() >= SHORTEST_KEY_IN_PATH) {
            self.add(segment, false);
        }
    }

    fn add_variables(&mut self, template: &str, is_credential: bool) {
        for (name, _) in template.split("${").skip(1).filter_map(|part| part.split_once('}')) {
            self.add(std::env::var(name).unwrap_or_default().trim(), is_credential);
        }
    }

    fn add(&mut self, text: &str, is_credential: bool) {
        if text.len() >= SHORTEST_IN_ERROR {
            self.all.push(Secret { text: text.to_owned(), is_credential });
            self.all.sort_by_key(|secret| std::cmp::Reverse(secret.text.len()));
        }
    }

    /// `text` as an error may quote it.
    pub fn hide(&self, text: &str) -> String {
        let mut hidden = text.to_owned();
        for secret in &self.all {
            // A body that is quoted whole may be JSON in which `/` is escaped.
            for spelling in [secret.text.clone(), secret.text.replace('/', r"\/")] {
                hidden = hidden.replace(&spelling, HIDDEN);
            }
        }
        hidden
    }

    /// Hides them in a JSON-RPC message, and says whether that changed a result.
    pub fn hide_in_message(&self, message: &mut Map<String, Json>) -> bool {
        let mut changed_result = false;
        for key in ["result", "error", "params"] {
            let Some(part) = message.get_mut(key) else { continue };
            let is_result = key == "result" && part["isError"] != true;
            let applies = |secret: &&Secret| {
                !is_result || secret.is_credential && secret.text.len() >= SHORTEST_IN_RESULT
            };
            for secret in self.all.iter().filter(applies) {
                changed_result |= hide_within(part, &secret.text) && is_result;
            }
        }
        changed_result
    }
}

fn names_credential(name: &str) -> bool {
    let name = name.to_lowercase();
    CREDENTIAL_WORDS.iter().any(|word| name.contains(word))
}

/// The JSON reader has bounded the depth.
fn hide_within(json: &mut Json, secret: &str) -> bool {
    let mut found = false;
    match json {
        Json::String(text) if text.contains(secret) => {
            *text = text.replace(secret, HIDDEN);
            found = true;
        }
        Json::Array(items) => {
            for item in items {
                found |= hide_within(item, secret);
            }
        }
        Json::Object(fields) => {
            if fields.keys().any(|name| name.contains(secret)) {
                let renamed = |(name, field): (String, Json)| (name.replace(secret, HIDDEN), field);
                *fields = std::mem::take(fields).into_iter().map(renamed).collect();
                found = true;
            }
            for field in fields.values_mut() {
                found |= hide_within(field, secret);
            }
        }
        _ => {}
    }
    found
}
