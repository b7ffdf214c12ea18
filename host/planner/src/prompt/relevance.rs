//! Choosing the actions that the prompt lists.

use std::collections::BTreeSet;

use planhost_plan::{ActionDef, Catalog};

use crate::words::words;

/// The prompt's rules name it, so it is listed whatever the goal.
pub(crate) const FAIL: &str = "core.fail";

/// The actions that are enabled and have their grants; of too many, those nearest to `topic`.
/// They keep the catalog's order, so that a server can cache the prompt.
pub(crate) fn choose<'a>(catalog: &'a Catalog, topic: &str, limit: usize) -> Vec<&'a ActionDef> {
    let usable =
        catalog.entries().filter(|entry| !entry.disabled && entry.missing_grants.is_empty());
    let actions: Vec<&ActionDef> = usable.map(|entry| &*entry.def).collect();
    if actions.len() <= limit {
        return actions;
    }
    let scores = scores(&actions, topic);
    let mut ranked: Vec<usize> = (0..actions.len()).collect();
    ranked.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    ranked.truncate(limit);
    ranked.sort_unstable();
    ranked.into_iter().map(|index| actions[index]).collect()
}

/// A shared word counts for more the fewer actions have it, and double in an action's name.
fn scores(actions: &[&ActionDef], topic: &str) -> Vec<f64> {
    let vocabularies: Vec<_> =
        actions.iter().map(|action| (stems(&action.name), vocabulary(action))).collect();
    let mut scores: Vec<f64> =
        actions.iter().map(|a| if &*a.name == FAIL { f64::INFINITY } else { 0.0 }).collect();
    for word in stems(topic) {
        let holders = vocabularies.iter().filter(|(_, all)| all.contains(&word)).count();
        let rarity = (actions.len() as f64 / holders.max(1) as f64).ln();
        for (score, (name, all)) in scores.iter_mut().zip(&vocabularies) {
            *score +=
                rarity * f64::from(u8::from(name.contains(&word)) + u8::from(all.contains(&word)));
        }
    }
    scores
}

fn vocabulary(action: &ActionDef) -> BTreeSet<String> {
    let ports = action
        .inputs
        .iter()
        .chain(&action.outputs)
        .flat_map(|port| [&*port.name, &port.description]);
    [&*action.name, &action.description].into_iter().chain(ports).flat_map(stems).collect()
}

/// The words of `text`, cut short so that `parse`, `parses` and `parsing` meet.
fn stems(text: &str) -> BTreeSet<String> {
    let stem = |word: String| {
        let root =
            ["ing", "ed", "es", "e", "s"].iter().find_map(|ending| word.strip_suffix(ending));
        root.filter(|root| root.len() > 2).unwrap_or(&word).to_owned()
    };
    words(text).into_iter().filter(|word| word.len() > 1).map(stem).collect()
}
