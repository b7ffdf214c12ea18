//! Tags such as `!Ref`, which JSON has no place for.

use std::collections::BTreeSet;

use planhost_sdk::{Level, log};
use serde_saphyr::granit_parser::Parser;

/// The tags beyond the core schema whose meaning is kept.
const KEPT: [&str; 4] =
    ["!", "tag:yaml.org,2002:binary", "tag:yaml.org,2002:merge", "tag:yaml.org,2002:timestamp"];

pub fn warn_of_dropped(text: &str) {
    if !text.contains('!') {
        return;
    }
    let mut dropped = BTreeSet::new();
    for (event, _) in
        Parser::new_from_str(text.trim_start_matches('\u{FEFF}')).map_while(Result::ok)
    {
        if let Some(tag) = event.tag().filter(|tag| !tag.is_yaml_core_schema()) {
            dropped.insert(tag.to_string());
        }
    }
    let names: Vec<_> = dropped.into_iter().filter(|name| !KEPT.contains(&name.as_str())).collect();
    if !names.is_empty() {
        let names = names.join("`, `");
        log(Level::Warn, format!("tags are dropped, and only their values kept: `{names:.500}`"));
    }
}
