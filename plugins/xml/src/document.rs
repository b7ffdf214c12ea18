//! Parses XML within limits, and reads its elements.

use planhost_sdk::{Error, Json, Object, Result, json};
use roxmltree::{Document, Node, ParsingOptions};

/// An element is two levels of JSON, which a plan's values may have 128 of.
const MAX_DEPTH: usize = 60;

pub fn parse(text: &str) -> Result<Document<'_>> {
    let text = shared::fence::unfenced(text).trim_start();
    // Declared entities can make a few bytes expand to gigabytes.
    let options = ParsingOptions { allow_dtd: !text.contains("<!ENTITY"), ..Default::default() };
    let document = Document::parse_with_options(text, options).map_err(|error| match error {
        roxmltree::Error::DtdDetected => Error::new(
            "invalid-xml",
            "the text declares entities, which are not expanded: write them out",
        ),
        _ => Error::new("invalid-xml", format!("the text is not XML: {error}"))
            .details(json!({"line": error.pos().row, "column": error.pos().col})),
    })?;
    let is_too_deep =
        |node: Node| node.is_element() && node.ancestors().nth(MAX_DEPTH + 1).is_some();
    if document.descendants().any(is_too_deep) {
        return Err(Error::new(
            "too-deep",
            format!("the text nests elements more than {MAX_DEPTH} deep"),
        ));
    }
    Ok(document)
}

/// Every element has the same four keys, however many children of a name it has.
pub fn tree(element: Node) -> Object {
    let attributes = attributes(element).map(|(name, value)| (name, Json::from(value)));
    let children = element.children().filter(Node::is_element).map(tree);
    Object::from_iter([
        ("name".into(), name(element).into()),
        ("attributes".into(), attributes.collect()),
        ("text".into(), text(element).into()),
        ("children".into(), children.collect()),
    ])
}

/// With its prefix, as in `dc:creator`.
pub fn name(element: Node) -> String {
    let tag = element.tag_name();
    let is_default = tag.namespace() == element.default_namespace();
    prefixed(element, tag.namespace().filter(|_| !is_default), tag.name())
}

pub fn attributes<'a>(element: Node<'a, '_>) -> impl Iterator<Item = (String, &'a str)> {
    element.attributes().map(move |it| (prefixed(element, it.namespace(), it.name()), it.value()))
}

fn prefixed(element: Node, namespace: Option<&str>, name: &str) -> String {
    match namespace.and_then(|namespace| element.lookup_prefix(namespace)) {
        Some(prefix) => format!("{prefix}:{name}"),
        None => name.into(),
    }
}

/// Empty if the element has no text of its own. Otherwise all text in it, so that `a <b>c</b> d` stays whole.
pub fn text(element: Node) -> String {
    let has_words =
        |node: Node| node.is_text() && node.text().is_some_and(|it| !it.trim().is_empty());
    if !element.children().any(has_words) {
        return String::new();
    }
    let pieces = element.descendants().filter(Node::is_text).filter_map(|node| node.text());
    pieces.collect::<String>().trim().into()
}
