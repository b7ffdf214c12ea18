//! Finds the valid names nearest to a wrong one.

const MAX_CANDIDATES: usize = 10;
/// How many names get the costly comparison.
const SHORTLIST: usize = 32;
/// How much of a name is compared.
const MAX_COMPARED: usize = 64;

pub(crate) fn nearest<'n>(written: &str, names: impl IntoIterator<Item = &'n str>) -> Vec<String> {
    let mut names: Vec<(usize, usize, &str)> = names
        .into_iter()
        .enumerate()
        .map(|(place, name)| (unshared(written, name), place, name))
        .collect();
    if names.len() > SHORTLIST {
        names.select_nth_unstable(SHORTLIST);
        names.truncate(SHORTLIST);
    }
    let folded = fold(written);
    for (score, _, name) in &mut names {
        *score = distance(&folded, name);
    }
    names.sort_unstable();
    let mut nearest: Vec<String> = Vec::new();
    for (_, _, name) in names {
        if nearest.len() < MAX_CANDIDATES && !nearest.iter().any(|taken| taken == name) {
            nearest.push(name.into());
        }
    }
    nearest
}

/// Whether `name` is worth proposing for `written`.
pub(super) fn resembles(written: &str, name: &str) -> bool {
    let folded = fold(written);
    !written.is_empty() && distance(&folded, name) <= (folded.len() / 3).max(1) * 2
}

/// Whether `written` is `name` but for case, separators, or one wrong, missing, extra or swapped character.
pub(crate) fn is_typo_of(written: &str, name: &str) -> bool {
    if written.len().abs_diff(name.len()) > 4 {
        return false;
    }
    let (written, name) = (fold(written), fold(name));
    written == name || name.len() > 3 && strsim::osa_distance(&written, &name) == 1
}

/// A cheap stand-in for the distance: the bytes of `written` outside the ends that it shares with `name`.
fn unshared(written: &str, name: &str) -> usize {
    let same = |(left, right): &(u8, u8)| left.eq_ignore_ascii_case(right);
    let head = written.bytes().zip(name.bytes()).take(MAX_COMPARED).take_while(same).count();
    let tail =
        written.bytes().rev().zip(name.bytes().rev()).take(MAX_COMPARED).take_while(same).count();
    written.len().saturating_sub(head + tail) * 8 + written.len().abs_diff(name.len()).min(7)
}

/// Twice the edits from `folded` to `name`, or one more than that to the name without its plugin.
fn distance(folded: &str, name: &str) -> usize {
    let to = |name: &str| strsim::osa_distance(folded, &fold(name)) * 2;
    name.rsplit_once('.').map_or(usize::MAX, |(_, bare)| to(bare) + 1).min(to(name))
}

fn fold(name: &str) -> String {
    name.chars()
        .take(MAX_COMPARED)
        .filter(|it| !matches!(it, '_' | '-' | ' '))
        .flat_map(char::to_lowercase)
        .collect()
}
