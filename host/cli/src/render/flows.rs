//! Where a plan's data goes.

use std::fmt::Write as _;

use planhost::{CallSources, Flow};
use planhost_web::flows::{call_name, sources_by_input};

use super::{BOLD, DIM, WARN, one_line, paint};

/// Each write and request with the sources that reach its inputs, and then the `approvals`.
pub fn describe_flows(calls: &[CallSources], approvals: &[&Flow]) -> String {
    let mut text = String::new();
    if calls.is_empty() {
        text += "It makes no write and no request.\n";
    }
    for call in calls {
        let (action, name) = (paint(BOLD, one_line(&call.action)), call_name(call));
        writeln!(text, "line {}: {action} ({})", call.line, one_line(&name)).ok();
        if call.flows.is_empty() {
            writeln!(text, "  {}", paint(DIM, "only the plan's own text reaches it")).ok();
        }
        for reached in sources_by_input(call) {
            let sources: Vec<_> = reached.sources.iter().map(|it| one_line(&it.name)).collect();
            writeln!(text, "  {} <- {}", one_line(reached.input), sources.join(", ")).ok();
        }
    }
    text + &describe_approvals(approvals.iter().copied())
}

/// Each flow that a rule wants approved, with its hops.
pub fn describe_approvals<'a>(flows: impl IntoIterator<Item = &'a Flow>) -> String {
    let mut text = String::new();
    for flow in flows {
        writeln!(text, "{} {}", paint(WARN, "Needs approval:"), flow.summary()).ok();
        for hop in &flow.hops {
            writeln!(text, "  {hop}").ok();
        }
        if let Some(rule) = &flow.rule {
            let rule = format!("the rule: {}", one_line(&rule.to_string()));
            writeln!(text, "  {}", paint(DIM, rule)).ok();
        }
    }
    text
}
