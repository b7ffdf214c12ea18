//! Parses a page, and searches it.

use html5ever::tendril::TendrilSink;
use planhost_sdk::{Error, Result};
use scraper::{ElementRef, Html, HtmlTreeSink, Selector};

/// Parsing takes time with the square of the depth. Browsers stop nesting at about half of this.
const MAX_DEPTH: usize = 1000;
/// How many bytes are parsed between two checks of the depth.
const CHUNK: usize = 2048;
const TABLE_PARTS: [&str; 7] = ["caption", "tbody", "td", "tfoot", "th", "thead", "tr"];

pub fn parse(html: &str) -> Result<Html> {
    let mut parser =
        html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
    let mut rest = html.trim_start_matches('\u{FEFF}');
    // Outside a table the parser drops these tags, as from a row that `select` gave.
    if first_tag(rest).is_some_and(|tag| TABLE_PARTS.contains(&tag.as_str())) {
        parser.process("<table>".into());
    }
    while !rest.is_empty() {
        let chunk;
        (chunk, rest) = rest.split_at(rest.floor_char_boundary(CHUNK));
        parser.process(chunk.into());
        let page = parser.tokenizer.sink.sink.0.borrow();
        if page.tree.nodes().next_back().is_some_and(|node| node.ancestors().count() > MAX_DEPTH) {
            let message = format!("the page nests elements more than {MAX_DEPTH} deep");
            return Err(Error::new("too-deep", message));
        }
    }
    Ok(parser.finish())
}

fn first_tag(html: &str) -> Option<String> {
    let name =
        html.trim_start().strip_prefix('<')?.split(|c: char| !c.is_ascii_alphabetic()).next()?;
    Some(name.to_ascii_lowercase())
}

/// The elements that match, in the page's order.
pub fn select<'a>(page: &'a Html, selector: &str) -> Result<Vec<ElementRef<'a>>> {
    // The library's own messages name its internal types.
    let selector = Selector::parse(selector).map_err(|_| {
        let hint = "`:contains`, states such as `:hover`, and XPath are not supported";
        Error::new("invalid-selector", format!("`{selector}` is not a CSS selector; {hint}"))
    })?;
    let root = page.root_element();
    Ok(selector.matches(&root).then_some(root).into_iter().chain(root.select(&selector)).collect())
}
