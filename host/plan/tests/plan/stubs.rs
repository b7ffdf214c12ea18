//! The catalog as Python stubs.

use planhost_plan::{Catalog, CheckOptions, PlanSyntax, stubs};
use ruff_python_ast::Stmt;

use crate::support::CATALOG;

fn odd_catalog() -> Catalog {
    let catalog = Catalog::from_json(include_str!("../odd_tools.json")).unwrap();
    assert_eq!(catalog.warnings(), [""; 0]);
    catalog
}

fn for_editor(catalog: &Catalog) -> String {
    stubs::for_editor(catalog.entries().map(|entry| &*entry.def), catalog)
}

#[test]
fn an_action_is_a_function_and_its_result_a_class() {
    let find = &*CATALOG.get("text.find").unwrap().def;
    let expected = r#"class text:
    @staticmethod
    def find(text: str, pattern: str, literal: bool | None = None) -> _TextFind:
        """(pure)"""

class _TextFind(Record):
    matches: list[str]
    found: bool
"#;
    assert_eq!(stubs::for_prompt([find], &CATALOG), expected);
}

#[test]
fn hostile_names_and_descriptions_stay_text() {
    let stubs = for_editor(&odd_catalog());
    assert!(!stubs.contains(|it: char| it != '\n' && planhost_plan::text::is_harmful(it)));
    let module = ruff_python_parser::parse_module(&stubs).unwrap().into_syntax();
    let mut pending: Vec<&Stmt> = module.body.iter().skip(4).collect();
    while let Some(statement) = pending.pop() {
        match statement {
            Stmt::ClassDef(class) => pending.extend(&class.body),
            Stmt::FunctionDef(function) => pending.extend(&function.body),
            Stmt::Expr(alone) => assert!(alone.value.is_literal_expr(), "{alone:?}"),
            Stmt::Assign(_) | Stmt::AnnAssign(_) => {}
            other => panic!("{other:?}"),
        }
    }
}

/// Each function of the stubs, called with its parameters by name, must reach its own action.
#[test]
fn the_checker_takes_each_name_as_the_stubs_spell_it() {
    let catalog = odd_catalog();
    let mut options = CheckOptions::default();
    options.syntax = Some(PlanSyntax::Python);
    for def in catalog.entries().map(|entry| &*entry.def) {
        let stub = stubs::for_prompt([def], &catalog);
        let module = ruff_python_parser::parse_module(&stub).unwrap().into_syntax();
        let (plugin, first) = match &module.body[0] {
            Stmt::ClassDef(class) => (format!("{}.", class.name), &class.body[0]),
            function => (String::new(), function),
        };
        let function = first.as_function_def_stmt().unwrap();
        let parameters = &function.parameters;
        let name = parameters.posonlyargs.iter().map(|_| serde_json::json!(def.name).to_string());
        let named = parameters.args.iter().chain(&parameters.kwonlyargs);
        let arguments: Vec<String> =
            name.chain(named.map(|it| format!("{}=x", it.name()))).collect();
        let script =
            format!("def main(x):\n    {plugin}{}({})", function.name, arguments.join(", "));
        let list =
            catalog.check_with(&script, options).unwrap_or_else(|it| panic!("{script}\n{it}"));
        assert_eq!(list.actions().map(|it| &it.name).collect::<Vec<_>>(), [&def.name], "{script}");
        assert_eq!(list.warnings().len(), 0, "{script}");
    }
}
