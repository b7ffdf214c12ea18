//! The `[planner]` table, and the action `planner.accomplish`.

mod action;
mod server;
mod settings;

pub use self::action::without_planner;
pub(crate) use self::action::{PLANNER_ACTION, action};
pub use self::settings::PlannerSettings;
