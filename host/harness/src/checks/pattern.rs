//! Generates text that matches a regular expression.

use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind};

/// How much more often than it must a repetition may repeat.
const EXTRA_REPEATS: u32 = 8;

/// Text that matches. Assertions such as `\b` are ignored, so the caller must validate the result.
pub fn matching(pattern: &str, max_bytes: usize, rng: &mut Rng) -> Option<String> {
    let mut text = String::new();
    extend(&mut text, &regex_syntax::parse(pattern).ok()?, max_bytes, rng)?;
    Some(text)
}

fn extend(text: &mut String, hir: &Hir, max_bytes: usize, rng: &mut Rng) -> Option<()> {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => text.push_str(str::from_utf8(&literal.0).ok()?),
        HirKind::Class(Class::Unicode(class)) => {
            // In a schema `\d` and `\w` mean ASCII, so stay there where the class allows it.
            let ascii = class.iter().filter(|range| range.start().is_ascii()).count();
            let range = rng.choice(class.ranges().iter().take(ascii.max(1)))?;
            text.push(rng.char(range.start()..=range.end().min(range.start().max('~'))));
        }
        HirKind::Class(Class::Bytes(class)) => {
            text.push(rng.choice(class.ranges())?.start().into())
        }
        HirKind::Repetition(repetition) => {
            let most = repetition
                .max
                .unwrap_or(u32::MAX)
                .min(repetition.min.saturating_add(EXTRA_REPEATS));
            (0..rng.u32(repetition.min..=most))
                .try_for_each(|_| extend(text, &repetition.sub, max_bytes, rng))?;
        }
        HirKind::Capture(capture) => extend(text, &capture.sub, max_bytes, rng)?,
        HirKind::Concat(parts) => {
            parts.iter().try_for_each(|part| extend(text, part, max_bytes, rng))?
        }
        HirKind::Alternation(choices) => extend(text, rng.choice(choices)?, max_bytes, rng)?,
    }
    (text.len() <= max_bytes).then_some(())
}
