//! What plans mean when they run: fallbacks, loops, async steps, tasks and cleanup.

mod branches;
mod cleanup;
mod loops;
mod sequential;
mod tasks;
