//! Regular expressions, as the `regex` crate reads them.

use regex_syntax::ast::parse::Parser;
use regex_syntax::ast::{self, Ast, ClassSetItem, ClassUnicode};
use regex_syntax::hir::translate::Translator;

/// Only parses the pattern. Compiling one can take milliseconds for a few bytes.
pub(super) fn fault(pattern: &str) -> Option<String> {
    match Parser::new().parse(pattern) {
        Ok(tree) => ast::visit(&tree, UnicodeClasses { pattern }).err(),
        Err(error) => Some(error.kind().to_string()),
    }
}

/// Looks up each `\p{…}`, whose name the parser does not check.
struct UnicodeClasses<'a> {
    pattern: &'a str,
}

impl UnicodeClasses<'_> {
    fn look_up(&self, class: &ClassUnicode) -> Result<(), String> {
        match Translator::new().translate(self.pattern, &Ast::class_unicode(class.clone())) {
            Ok(_) => Ok(()),
            Err(error) => Err(error.kind().to_string()),
        }
    }
}

impl ast::Visitor for UnicodeClasses<'_> {
    type Output = ();
    type Err = String;

    fn finish(self) -> Result<(), String> {
        Ok(())
    }

    fn visit_pre(&mut self, tree: &Ast) -> Result<(), String> {
        if let Ast::ClassUnicode(class) = tree { self.look_up(class) } else { Ok(()) }
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), String> {
        if let ClassSetItem::Unicode(class) = item { self.look_up(class) } else { Ok(()) }
    }
}
