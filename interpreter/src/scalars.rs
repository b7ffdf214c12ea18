//! The JSON forms of dates, times and decimals.

use monty_types::unstable::MontyNode;

use crate::wire::Token;

/// What `isoformat()` gives, if this is a date or a time.
pub fn iso_text(node: &MontyNode) -> Option<String> {
    Some(match node {
        MontyNode::Date(it) => date(it.year, it.month, it.day),
        MontyNode::Time(it) => {
            time([it.hour, it.minute, it.second], it.microsecond, it.offset_seconds)
        }
        MontyNode::DateTime(it) => {
            let time = time([it.hour, it.minute, it.second], it.microsecond, it.offset_seconds);
            format!("{}T{time}", date(it.year, it.month, it.day))
        }
        _ => return None,
    })
}

fn date(year: i32, month: u8, day: u8) -> String {
    format!("{year:04}-{month:02}-{day:02}")
}

fn time([hour, minute, second]: [u8; 3], microsecond: u32, offset_seconds: Option<i32>) -> String {
    let mut text = format!("{hour:02}:{minute:02}:{second:02}");
    if microsecond != 0 {
        text += &format!(".{microsecond:06}");
    }
    if let Some(offset) = offset_seconds {
        let (sign, offset) = (if offset < 0 { '-' } else { '+' }, offset.unsigned_abs());
        text += &format!("{sign}{:02}:{:02}", offset / 3600, offset / 60 % 60);
        if offset % 60 != 0 {
            text += &format!(":{:02}", offset % 60);
        }
    }
    text
}

/// A number if a float has the same significant digits, or else the text. `None` for NaN and the infinities.
pub fn decimal(text: &str) -> Option<Token<'_>> {
    if !text.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    let integer = text.parse().map(Token::Int).or_else(|_| text.parse().map(Token::Uint));
    let float = || {
        let float = text.parse::<f64>().ok().filter(|float| float.is_finite())?;
        (significant_digits(&format!("{float:E}")) == significant_digits(text)).then_some(float)
    };
    Some(integer.unwrap_or_else(|_| float().map_or(Token::Text(text), Token::Float)))
}

fn significant_digits(number: &str) -> String {
    let mantissa = number.split_once('E').map_or(number, |(mantissa, _)| mantissa);
    mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
}
