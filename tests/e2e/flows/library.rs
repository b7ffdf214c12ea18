//! Rules on hosts and scopes in a program that embeds the host.

use planhost::{
    Action, Approval, Error, FlowRule, Guard, Host, Pending, Reply, Status, Task, Touches,
};
use serde_json::json;

use crate::scripts::world::World;
use crate::scripts::{error_code, run};

const RELAY: &str = "world.write(text=world.read(text='a').text)";

fn rule() -> FlowRule {
    FlowRule::new(["world.read"], ["world.write:text"])
}

fn echo(name: &str, port: &str) -> Action {
    let ports = json!({"type": "object", "properties": {port: {"type": "string"}}});
    Action::dynamic(name, ports.clone(), ports, async |inputs, _| Ok(inputs))
}

#[tokio::test]
async fn the_rules_of_the_scope_that_runs_a_list_count_wherever_it_was_checked() {
    let world = World::new();
    let host = world.host().await;
    let strict = host.scope().flow(rule()).build().unwrap();
    let asking = host.scope().flow(rule().confirm()).build().unwrap();
    let report = strict.run(&host.check(RELAY).unwrap()).await;
    assert_eq!((report.status, &*report.diagnostics[0].code), (Status::Rejected, "forbidden-flow"));
    assert_eq!(error_code(&asking.run(&host.check(RELAY).unwrap()).await), "denied");
    assert!(world.writes().is_empty());
    assert!(host.run(&asking.check(RELAY).unwrap()).await.succeeded());
}

#[tokio::test]
async fn a_list_is_checked_again_when_a_task_has_other_steps_behind_the_same_ports() {
    let task = |text: &str| format!("def main(text: str):\n    world.write(text={text})");
    let world = World::new();
    let host = world.builder().task("note", task("'fixed'")).flow(rule()).build().await.unwrap();
    let list = host.check("note(text=world.read(text='a').text)").unwrap();
    host.replace(Task::new("note", task("text"))).await.unwrap();
    assert_eq!((host.run(&list).await.status, world.writes().len()), (Status::Rejected, 0));
}

#[tokio::test]
async fn a_rule_sees_the_hidden_actions_that_a_tenants_task_calls() {
    let host = World::new().builder().task("relay", RELAY).build().await.unwrap();
    let scope = host.scope().only(["relay"]).flow(rule()).build().unwrap();
    assert_eq!(scope.check("relay()").unwrap_err().diagnostics()[0].code, "forbidden-flow");
    let offered = planhost_config::without_planner(&scope.catalog());
    assert_eq!(offered.check("relay()").unwrap_err().diagnostics()[0].code, "forbidden-flow");
}

#[tokio::test]
async fn no_change_to_the_host_may_leave_a_living_rule_without_a_match() {
    let builder = || Host::builder().action(echo("web", "page")).action(echo("send", "to"));
    let misspelt = builder().flow(FlowRule::new(["web"], ["sned"])).build().await.unwrap_err();
    assert!(misspelt.to_string().contains("`send`"), "{misspelt}");

    let host = builder().flow(FlowRule::new(["web"], ["send"])).build().await.unwrap();
    assert!(matches!(host.remove("web"), Err(Error::Flow { .. })));
    let scope = host.scope().flow(FlowRule::new(["web"], ["send:to"])).build().unwrap();
    assert!(matches!(host.replace(echo("send", "recipient")).await, Err(Error::Flow { .. })));
    assert!(host.check("send(to='me')").is_ok());
    drop(scope);
    host.replace(echo("send", "recipient")).await.unwrap();
}

#[tokio::test]
async fn a_pattern_covers_an_action_that_is_added_later() {
    let builder = Host::builder().action(echo("web.get", "page")).action(echo("mail.send", "to"));
    let host = builder.flow(FlowRule::new(["web.*"], ["mail.*:to"])).build().await.unwrap();
    host.add(echo("mail.forward", "to")).await.unwrap();
    assert!(host.check("mail.forward(to=web.get().page)").is_err());
}

#[tokio::test]
async fn a_hook_settles_a_flow_only_by_saying_so_and_otherwise_a_person_must() {
    let world = World::new();
    let host = world.builder().flow(rule().confirm()).build().await.unwrap();
    let agreeing = host.scope().approve(async |_| Ok(())).build().unwrap();
    let list = agreeing.check(RELAY).unwrap();
    assert_eq!((error_code(&agreeing.run(&list).await), world.writes().len()), ("denied", 0));

    let person = async |call: Pending| match &call.flows[..] {
        [flow] if flow.source == "world.read" => Reply::Approve,
        _ => Reply::Refuse("unexpected".into()),
    };
    assert!(agreeing.run(&list).person(person).await.succeeded());

    let vouch = async |call: Approval| {
        if call.flows.iter().any(|flow| flow.sink == "world.write") {
            call.confirm_flows();
        }
        Ok(())
    };
    assert!(host.scope().approve(vouch).build().unwrap().run(&list).await.succeeded());
}

#[tokio::test]
async fn a_guard_can_be_raised_and_not_lowered_and_knows_annotated_actions() {
    let fetch = || echo("fetch", "text").annotate(Touches::ANNOTATION, "network");
    let plan = "world.write(text=str(fetch().text))";
    let host = World::new().builder().action(fetch()).build().await.unwrap();
    let list = host.check(plan).unwrap();
    assert_eq!(error_code(&host.with_guard(Guard::On).run(&list).await), "denied");
    assert!(run(&host, plan).await.succeeded());

    let host = World::new().builder().action(fetch()).guard(Guard::On).build().await.unwrap();
    let scope = host.scope().guard(Guard::Off).build().unwrap().with_guard(Guard::Unattended);
    assert_eq!(error_code(&scope.run(&list).await), "denied");
}
