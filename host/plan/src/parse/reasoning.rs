//! The markers with which models set their reasoning apart from their answer.

use crate::options::ReplyRules;

/// The names of tags such as `<think>`. A name may have a prefix or a suffix, as in `<seed:think>`.
const TAGS: [&str; 8] = [
    "think",
    "thinking",
    "reasoning",
    "thought",
    "thoughts",
    "analysis",
    "scratchpad",
    "longcat_think",
];
/// How many of those [`ReplyRules::V1`] knows.
const V1_TAGS: usize = 4;
const MAX_TAG_BYTES: usize = 40;

/// An opening and a closing marker. The opening one is missing where it was part of the prompt.
const PAIRS: [(&str, &str); 8] = [
    ("[THINK]", "[/THINK]"),                           // Mistral
    ("◁think▷", "◁/think▷"),                           // Kimi
    ("<|open|>think<|sep|>", "<|close|>think<|sep|>"), // Kimi
    ("<|channel>thought", "<channel|>"),               // Gemma
    ("<unused94>", "<unused95>"),                      // MedGemma
    ("<|START_THINKING|>", "<|END_THINKING|>"),        // Command
    ("<|inner_prefix|>", "<|inner_suffix|>"),          // Apertus
    ("<|begin_of_thought|>", "<|end_of_thought|>"),    // OpenThinker
];

/// The headers of a message that holds reasoning (gpt-oss, Muse, Solar), and what ends any message.
const CHANNELS: [&str; 4] =
    ["<|channel|>analysis", "analysis<|message|>", "to=self<|message|>", "<|think|>"];
const CHANNEL_ENDS: [&str; 5] =
    ["<|end|>", "<|eom|>", "<|start|>", "<|channel|>final", "<|content|>"];

/// Where the answer begins. `assistantfinal` is what is left of gpt-oss's header without its
/// special tokens.
const ANSWERS: [&str; 4] =
    ["<|channel|>final", "assistantfinal", "to=user<|message|>", "[BEGIN FINAL RESPONSE]"];

/// Plain words that open reasoning only at the start of a reply (Granite, Apriel), and their ends.
const PHRASES: [(&str, &[&str]); 2] = [
    ("Here is my thought process:", &["Here is my response:", "Here's my response:"]),
    ("Here are my reasoning steps:", &["[BEGIN FINAL RESPONSE]"]),
];

#[derive(Clone, Copy)]
pub(crate) enum Marker {
    /// Reasoning begins. The search for a plan goes on so many bytes later.
    Block(usize),
    /// Reasoning begins, and the text ends inside it.
    Unclosed,
    /// Reasoning ends: everything before this was a draft.
    End,
}

/// Whether a marker can start with this byte.
pub(crate) fn may_start(byte: u8) -> bool {
    matches!(byte, b'<' | b'[' | b'a' | b't') || byte == "◁".as_bytes()[0]
}

/// The marker at the start of `text`.
pub(crate) fn marker(text: &[u8], rules: ReplyRules) -> Option<Marker> {
    if ends(text, rules) {
        return Some(Marker::End);
    }
    if let Some(name) = tag(text, "<", rules) {
        let is_same = |other: &str| other.eq_ignore_ascii_case(name);
        return Some(block(text, |rest| tag(rest, "</", rules).is_some_and(is_same)));
    }
    if rules == ReplyRules::V1 {
        return None;
    }
    if starts_with_any(text, &CHANNELS) {
        return Some(block(text, |rest| starts_with_any(rest, &CHANNEL_ENDS)));
    }
    let (_, close) = PAIRS.iter().find(|(open, _)| text.starts_with(open.as_bytes()))?;
    Some(block(text, |rest| rest.starts_with(close.as_bytes())))
}

/// Reasoning that a whole reply opens with plain words.
pub(crate) fn leading(reply: &str, rules: ReplyRules) -> Option<Marker> {
    if rules == ReplyRules::V1 {
        return None;
    }
    let start = reply.trim_start();
    // Without its special tokens, gpt-oss starts like `analysisThe user wants`.
    let closers = match start.strip_prefix("analysis") {
        Some(rest) if rest.starts_with(char::is_uppercase) => {
            &["assistantfinal", "assistantcommentary"][..]
        }
        _ => PHRASES.iter().find(|(open, _)| start.starts_with(open))?.1,
    };
    Some(block(reply.as_bytes(), |rest| starts_with_any(rest, closers)))
}

/// What follows the block of reasoning that `reply` opens with; all of it if it opens with none.
pub(crate) fn after_opening_block(reply: &str) -> &str {
    let (text, rules) = (reply.trim_start(), ReplyRules::default());
    match leading(text, rules).or_else(|| marker(text.as_bytes(), rules)) {
        Some(Marker::Block(length)) => {
            let closer = length - 1;
            text.get(closer + end_length(&text.as_bytes()[closer..])..).unwrap_or_default()
        }
        Some(Marker::Unclosed) => "",
        Some(Marker::End) | None => reply,
    }
}

/// Whether `text` starts with the end of reasoning.
pub(super) fn ends(text: &[u8], rules: ReplyRules) -> bool {
    let closes_pair = || PAIRS.iter().any(|(_, close)| text.starts_with(close.as_bytes()));
    text.first().copied().is_some_and(may_start)
        && (tag(text, "</", rules).is_some()
            || rules != ReplyRules::V1 && (closes_pair() || starts_with_any(text, &ANSWERS)))
}

/// The length of the marker that ends reasoning at the start of `text`; at least 1.
pub(crate) fn end_length(text: &[u8]) -> usize {
    if let Some(name) = tag(text, "</", ReplyRules::default()) {
        return "</>".len() + name.len();
    }
    let phrases = PHRASES.iter().flat_map(|(_, ends)| ends.iter().copied());
    let mut ends =
        PAIRS.iter().map(|(_, close)| *close).chain(CHANNEL_ENDS).chain(ANSWERS).chain(phrases);
    ends.find(|end| text.starts_with(end.as_bytes())).map_or(1, str::len)
}

/// Whether a tag or a key with this name holds reasoning.
pub(super) fn is_name(name: &str) -> bool {
    name.split(':').any(|part| TAGS.iter().any(|tag| tag.eq_ignore_ascii_case(part)))
}

/// The name of the reasoning tag that `text` starts with, after `opener`.
fn tag<'t>(text: &'t [u8], opener: &str, rules: ReplyRules) -> Option<&'t str> {
    let rest = text.strip_prefix(opener.as_bytes())?;
    let ends_name = |byte: &u8| !byte.is_ascii_alphanumeric() && !matches!(byte, b'_' | b':');
    let end =
        rest.iter().take(MAX_TAG_BYTES).position(ends_name).filter(|end| rest[*end] == b'>')?;
    let name = str::from_utf8(&rest[..end]).ok()?;
    let is_known = match rules {
        ReplyRules::V1 => TAGS[..V1_TAGS].contains(&name),
        ReplyRules::V2 | ReplyRules::V3 => is_name(name),
    };
    is_known.then_some(name)
}

/// The block takes the first byte of its closing marker too, so that is not met again.
fn block(text: &[u8], is_end: impl Fn(&[u8]) -> bool) -> Marker {
    match (1..text.len()).find(|at| is_end(&text[*at..])) {
        Some(end) => Marker::Block(end + 1),
        None => Marker::Unclosed,
    }
}

fn starts_with_any(text: &[u8], markers: &[&str]) -> bool {
    markers.iter().any(|marker| text.starts_with(marker.as_bytes()))
}
