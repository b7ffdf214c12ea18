//! What plans mean when they run: fallbacks, loops, async steps, tasks and cleanup.

mod branches;
mod budgets;
mod cleanup;
mod loops;
mod results;
mod sequential;
mod tasks;
