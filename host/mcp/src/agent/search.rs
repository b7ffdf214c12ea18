//! Finds actions by the words of their names, descriptions and ports, ranked with BM25.

use planhost::{ActionDef, CatalogEntry};
use planhost_plan::text::cut;

const MAX_QUERY_WORDS: usize = 32;
const MAX_DESCRIPTION_CHARS: usize = 1000;
/// A word of the name counts as so many of the description.
const NAME_WEIGHT: f64 = 4.0;
const PORT_WEIGHT: f64 = 0.5;
/// BM25's usual constants: how soon repeats stop counting, and how much a long text is marked down.
const K1: f64 = 1.2;
const B: f64 = 0.75;

/// The actions that have a word of `query`, best first. One of exactly that name comes before all.
pub fn rank<'a>(actions: &[&'a CatalogEntry], query: &str) -> Vec<&'a CatalogEntry> {
    let mut wanted = words(cut(query, MAX_DESCRIPTION_CHARS).0);
    wanted.truncate(MAX_QUERY_WORDS);
    wanted.sort();
    wanted.dedup();
    let documents: Vec<_> = actions.iter().map(|action| weighted_words(&action.def)).collect();
    let count = documents.len() as f64;
    let mean_length = documents.iter().map(Vec::len).sum::<usize>() as f64 / count;

    let mut scores = vec![0.0_f64; documents.len()];
    for word in &wanted {
        let frequency = |document: &Vec<(String, f64)>| -> f64 {
            document.iter().filter(|(own, _)| own == word).map(|(_, weight)| weight).sum()
        };
        let frequencies: Vec<f64> = documents.iter().map(frequency).collect();
        let having = frequencies.iter().filter(|frequency| **frequency > 0.0).count() as f64;
        let rarity = ((count - having + 0.5) / (having + 0.5)).ln_1p();
        for ((score, frequency), document) in scores.iter_mut().zip(frequencies).zip(&documents) {
            let damping = K1 * (1.0 - B + B * document.len() as f64 / mean_length);
            *score += rarity * frequency / (frequency + damping);
        }
    }
    let mut ranked = Vec::new();
    for (action, score) in actions.iter().zip(scores) {
        let name = &*action.def.name;
        let is_named = name == query || name.split_once('.').is_some_and(|(_, own)| own == query);
        if is_named || score > 0.0 {
            ranked.push((is_named, score, *action));
        }
    }
    ranked.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    ranked.into_iter().map(|(_, _, action)| action).collect()
}

fn weighted_words(action: &ActionDef) -> Vec<(String, f64)> {
    let description = cut(&action.description, MAX_DESCRIPTION_CHARS).0;
    let ports = action.inputs.iter().chain(&action.outputs).map(|port| (&*port.name, PORT_WEIGHT));
    let mut found = Vec::new();
    for (text, weight) in
        [(&*action.name, NAME_WEIGHT), (description, 1.0)].into_iter().chain(ports)
    {
        found.extend(words(text).into_iter().map(|word| (word, weight)));
    }
    found
}

/// The stems of the words, with `listIssues` and `list_issues` as two.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lowercase = false;
    for character in text.chars() {
        if follows_lowercase && character.is_uppercase() {
            spaced.push(' ');
        }
        spaced.extend(character.to_lowercase());
        follows_lowercase = character.is_lowercase();
    }
    let words = spaced.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
    // Twice, since `meetings` has two endings.
    words.map(|word| stem(stem(word)).to_owned()).collect()
}

/// The same for `create`, `creates`, `created` and `creating`, and for `query` and `queries`.
fn stem(word: &str) -> &str {
    let stems = ["ies", "ing", "ed", "es", "s", "e", "y"].map(|ending| word.strip_suffix(ending));
    let is_sound = |stem: &&str| stem.len() >= 3 && !word.ends_with("ss");
    stems.into_iter().flatten().find(is_sound).unwrap_or(word)
}
