//! Writes Markdown tables, with each cell escaped so that it stays plain text.

use std::borrow::Cow;

pub fn table<'a>(lines: impl Iterator<Item = Vec<Cow<'a, str>>>) -> String {
    let mut table = String::new();
    for (index, line) in lines.enumerate() {
        for cell in &line {
            table += "| ";
            escape(&cell.replace("\r\n", "\n"), &mut table);
            table += " ";
        }
        table += "|\n";
        if index == 0 {
            table.extend(line.iter().map(|_| "| --- ").chain(["|\n"]));
        }
    }
    table
}

fn escape(cell: &str, out: &mut String) {
    for (at, c) in cell.char_indices() {
        let (before, after) = (&cell[..at], &cell[at + c.len_utf8()..]);
        match c {
            '\n' | '\r' | '\u{2028}' | '\u{2029}' => *out += "<br>",
            '<' => *out += "&lt;",
            '>' => *out += "&gt;",
            // `R&D` and `unit_price` mean nothing to Markdown, and read better as they are.
            '&' if after.contains(';') => *out += "&amp;",
            '_' if before.ends_with(char::is_alphanumeric)
                && after.starts_with(char::is_alphanumeric) =>
            {
                out.push(c)
            }
            '\\' | '|' | '`' | '*' | '_' | '~' | '[' | ']' => out.extend(['\\', c]),
            _ if c.is_control() => out.push(' '),
            _ => out.push(c),
        }
    }
}
