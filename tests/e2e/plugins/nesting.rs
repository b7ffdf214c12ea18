//! Input that is nested too deeply ends in the plugin's own error, not in a trap or a spent limit.

use serde_json::json;

use crate::support::Desk;

#[test]
fn deep_nesting_is_refused_with_its_cause() {
    let nested = |open: &str, close: &str| open.repeat(100_000) + &close.repeat(100_000);
    let calls = [
        ("html.to_text", json!({"html": nested("<div>", "</div>")}), "too-deep"),
        ("xml.parse", json!({"text": nested("<a>", "</a>")}), "too-deep"),
        ("yaml.parse", json!({"text": nested("[", "]")}), "invalid-yaml"),
        ("yaml.parse", json!({"text": nested("- ", "")}), "invalid-yaml"),
        ("json.parse", json!({"text": nested("[", "]")}), "invalid-json"),
    ];
    let desk = Desk::new();
    for (action, args, code) in calls {
        desk.write("plan.json", json!([{"action": action, "args": args}]).to_string());
        let report = desk.planhost(&["run", "plan.json", "--json"]).exits(1).json();
        assert_eq!(report["error"]["code"], code, "{action}");
    }
}
