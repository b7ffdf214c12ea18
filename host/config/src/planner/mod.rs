//! The tables `[planner]` and `[llm]`, and their actions `planner.accomplish` and `llm.ask`.

mod action;
mod ask;
mod server;
mod settings;

pub use self::action::without_planner;
pub(crate) use self::action::{PLANNER_ACTION, action};
pub(crate) use self::ask::ask_action;
pub use self::settings::PlannerSettings;
