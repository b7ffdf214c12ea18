//! Builds a scope from a package's options.

use std::sync::Arc;

use planhost::{Guard, Host, Scope, ScopeBuilder};

use super::options::ScopeOptions;
use crate::data::{Error, Params};
use crate::jobs::{self, Board};

/// The scope that will be known as `id`.
pub fn scope(host: &Host, board: &Arc<Board>, id: u64, options: &Params) -> Result<Scope, Error> {
    let options: ScopeOptions = options.options()?;
    let mut builder = host
        .scope()
        .grants(options.grants())
        .limits(options.limits)
        .confirm_writes(options.confirm_writes);
    if let Some(patterns) = options.only {
        builder = builder.only(patterns);
    }
    if let Some(dir) = options.dir {
        builder = builder.dir(dir);
    }
    if let Some(name) = options.tenant {
        builder = builder.tenant(name);
    }
    for (plugin, settings) in options.settings {
        for (key, value) in settings {
            builder = builder.setting(&plugin, key, value.to_string());
        }
    }
    builder = options.flows.into_iter().fold(builder, ScopeBuilder::flow);
    if options.guard {
        builder = builder.guard(Guard::On);
    }
    if options.approve {
        builder = builder.approve(jobs::approver(board, Some(id)));
    }
    Ok(builder.build()?)
}
