//! `list_actions` for a model.

use serde_json::{Value, json};

use super::server::{ACME, Server, text};
use crate::mcp::Client;
use crate::support::Desk;

/// An MCP server that only lists the tools in `tools.json`.
const LISTER: &str = r#"
reply() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
while read -r line; do
  id=$(printf %s "$line" | sed -n 's/^{"jsonrpc":"2.0","id":\([0-9]*\).*/\1/p')
  case $line in
    *'"initialize"'*) reply '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"many"}}' ;;
    *'"tools/list"'*) reply "$(cat tools.json)" ;;
  esac
done
"#;

/// 10 verbs for each of 10 things in each of 10 departments.
fn thousand_tools() -> Vec<Value> {
    let verbs = "create delete update list archive export approve assign merge restore";
    let things = "invoice ticket customer contract shipment meeting report policy device budget";
    let departments =
        "sales legal support finance marketing security research travel payroll retail";
    let mut tools = Vec::new();
    for verb in verbs.split(' ') {
        for thing in things.split(' ') {
            for department in departments.split(' ') {
                tools.push(json!({
                    "name": format!("{verb}_{department}_{thing}"),
                    "description": format!("Lets you {verb} a {thing} of the {department} department."),
                    "inputSchema": {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]},
                }));
            }
        }
    }
    tools[617]["description"] = "Sends the money for a purchase back to the buyer's card.".into();
    tools[617]["name"] = "refundPayment".into();
    tools
}

#[test]
fn a_thousand_tools_take_8_kb_and_a_query_finds_the_right_one() {
    let desk = Desk::new();
    desk.write("lister.sh", LISTER)
        .write("tools.json", json!({"tools": thousand_tools()}).to_string());
    desk.write("c.toml", "[mcp.firm]\ncommand = ['sh', 'lister.sh']");
    let mut client = Client::start(&desk, &["--agent", "--config", "c.toml"]);
    let definitions = client.request("tools/list", json!({})).to_string();
    let first = client.call("list_actions", json!({})).to_string();
    assert!(definitions.len() + first.len() <= 8000, "{} + {}", definitions.len(), first.len());
    assert!(first.contains("firm: 1000 actions") && first.contains("fs.read_text"), "{first}");

    for (query, action) in [
        ("archive the invoices of payroll", "archive_payroll_invoice"),
        ("merging two support tickets", "merge_support_ticket"),
        ("refund a payment", "refundPayment"),
        ("give a buyer the money back", "refundPayment"),
        ("firm.delete_legal_policy", "delete_legal_policy"),
        ("parse csv", "parse"),
    ] {
        let found = client.call("list_actions", json!({"query": query}));
        let found = text(&found["content"][0]["text"]);
        let best = found.split("def ").nth(1).unwrap_or_default();
        assert!(best.starts_with(&format!("{action}(")) && found.len() < 8192, "{query}: {found}");
    }
    let none = client.call("list_actions", json!({"query": "xylophone"}));
    assert!(text(&none["content"][0]["text"]).contains("No action matches"));
}

#[test]
fn the_standard_actions_come_with_signatures_and_the_grants_as_a_plan_sees_them() {
    let desk = Desk::new();
    let server = Server::with_tenants(&desk, "", &[]);
    let list = |arguments| {
        text(&server.result(ACME, "list_actions", arguments)["content"][0]["text"]).to_owned()
    };
    let all = list(json!({}));
    assert!(all.contains("fs.read_text(path: str, encoding: str = ...) -> {text: str}"), "{all}");
    assert!(all.contains("fs.copy(from_: str, to: str"), "{all}");
    assert!(all.contains("write /data (fs)") && !all.contains("acme"), "{all}");
    let lacking = all.lines().find(|line| line.contains("lack a grant")).unwrap();
    assert!(lacking.contains("http.get") && !lacking.contains("fs."), "{lacking}");

    let some = list(json!({"name": "math."}));
    assert!(some.contains("def add(a: float, b: float)") && !some.contains("read_text"), "{some}");
}
