//! Flow rules, which say where data may not go, and what the checker finds out about them.
//!
//! A [`Catalog`](crate::Catalog) carries the rules, and every check against it applies them.
//!
//! ```
//! use planhost_plan::{Catalog, flow::FlowRule};
//!
//! let tools = r#"[{"name": "web.get"}, {"name": "mail.send"}]"#;
//! let rule = FlowRule::new(["web.*"], ["mail.send:to"]);
//! let catalog = Catalog::from_json(tools)?.with_flow_rules([rule]);
//!
//! assert!(catalog.check("mail.send(to='me', body=web.get().text)").is_ok());
//! let rejected = catalog.check("mail.send(to=web.get().text)").unwrap_err();
//! assert_eq!(rejected.diagnostics()[0].code, "forbidden-flow");
//! # Ok::<(), planhost_plan::CatalogError>(())
//! ```

mod found;
pub(crate) mod graph;
mod guard;
pub(crate) mod handover;
mod rule;
mod touches;

pub use self::found::{CallSources, Flow, Hop};
pub use self::guard::{Guard, Guards};
pub use self::rule::{FlowRule, RuleError, Then};
pub use self::touches::Touches;
