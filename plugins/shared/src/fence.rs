//! Language models put data between code fences.

/// What is inside the fence that makes up `text`, or else all of `text`. Lines keep their numbers.
pub fn unfenced(text: &str) -> &str {
    let text = text.trim_start_matches('\u{FEFF}');
    let inside = text.strip_prefix("```").and_then(|rest| rest.trim_end().strip_suffix("```"));
    inside.and_then(|inside| inside.get(inside.find('\n')?..)).unwrap_or(text)
}
