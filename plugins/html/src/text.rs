//! The text that an element shows, laid out in lines.

use ego_tree::iter::Edge;
use scraper::node::Element;
use scraper::{ElementRef, Node};

const UNSHOWN: [&str; 8] =
    ["head", "iframe", "noembed", "noframes", "noscript", "script", "style", "template"];
/// Elements with an empty line before and after them.
const PARAGRAPHS: &[&str] =
    &["blockquote", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "p", "pre", "table"];
/// Elements that start and end a line.
const BLOCKS: &[&str] = &[
    "address",
    "article",
    "aside",
    "caption",
    "center",
    "dd",
    "details",
    "div",
    "dl",
    "dt",
    "fieldset",
    "figcaption",
    "figure",
    "footer",
    "form",
    "header",
    "legend",
    "li",
    "main",
    "nav",
    "ol",
    "option",
    "section",
    "summary",
    "tr",
    "ul",
];

#[derive(Default)]
struct Writer {
    text: String,
    /// What goes before the next word. Line breaks and spaces are written only between words.
    line_breaks: usize,
    tabs: usize,
    space: bool,
    /// Whether the open table cell has any text yet.
    cell_has_text: bool,
    open_cells: usize,
    open_pres: usize,
}

pub fn shown(root: ElementRef) -> String {
    let mut writer = Writer::default();
    let mut skipped = None;
    for edge in root.traverse() {
        match (edge, skipped) {
            (Edge::Close(node), Some(id)) if node.id() == id => skipped = None,
            (_, Some(_)) => {}
            (Edge::Open(node), None) => match node.value() {
                Node::Text(text) => writer.write(text),
                // The root is what was asked for, even if it is a script.
                Node::Element(element) if is_unshown(element) && node.id() != root.id() => {
                    skipped = Some(node.id());
                }
                Node::Element(element) => {
                    let follows_element = node.prev_siblings().any(|it| it.value().is_element());
                    writer.open(element.name(), follows_element && node.id() != root.id());
                }
                _ => {}
            },
            (Edge::Close(node), None) => {
                if let Node::Element(element) = node.value() {
                    writer.close(element.name());
                }
            }
        }
    }
    writer.text.truncate(writer.text.trim_end().len());
    writer.text
}

fn is_unshown(element: &Element) -> bool {
    UNSHOWN.contains(&element.name()) || element.attr("hidden").is_some()
}

impl Writer {
    fn open(&mut self, name: &str, follows_element: bool) {
        match name {
            "td" | "th" => {
                self.tabs += usize::from(follows_element);
                self.open_cells += 1;
                self.cell_has_text = false;
            }
            "br" => self.line_breaks += 1,
            "pre" | "script" | "style" | "textarea" => self.open_pres += 1,
            _ => {}
        }
        self.separate(name);
    }

    fn close(&mut self, name: &str) {
        match name {
            "td" | "th" => {
                self.open_cells -= 1;
                // The last block in a cell does not end the line of its row.
                if self.cell_has_text {
                    self.line_breaks = 0;
                }
            }
            "pre" | "script" | "style" | "textarea" => self.open_pres -= 1,
            _ => {}
        }
        self.separate(name);
    }

    fn separate(&mut self, name: &str) {
        let lines =
            if PARAGRAPHS.contains(&name) { 2 } else { usize::from(BLOCKS.contains(&name)) };
        // The first block in a cell stays on the line of its row.
        let starts_cell = self.open_cells > 0 && !self.cell_has_text && name != "tr";
        if lines > 0 && !starts_cell {
            self.line_breaks = self.line_breaks.max(lines);
            self.tabs = 0;
        }
    }

    fn write(&mut self, text: &str) {
        if self.open_pres > 0 {
            return self.write_word(text);
        }
        for (index, word) in text.split(char::is_whitespace).enumerate() {
            self.space |= index > 0;
            if !word.is_empty() {
                self.write_word(word);
            }
        }
    }

    fn write_word(&mut self, word: &str) {
        if !self.text.is_empty() {
            self.text += &"\n".repeat(self.line_breaks);
            if self.space && self.line_breaks + self.tabs == 0 {
                self.text.push(' ');
            }
        }
        self.text += &"\t".repeat(self.tabs);
        self.text += word;
        self.line_breaks = 0;
        self.tabs = 0;
        self.space = false;
        self.cell_has_text = true;
    }
}
