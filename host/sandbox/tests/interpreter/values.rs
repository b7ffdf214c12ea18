//! What values become on their way into a script and out of it.

use planhost_plan::call::interpreter::{Answer, Request};
use planhost_plan::{Object, Value};
use serde_json::json;

use crate::support::{Script, raised, returned};

const SETUP: &str = "\
from collections import Counter, deque, namedtuple
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
@dataclass
class Point:
    x: object
class Plain:
    pass
class Colour:
    def _ph_json(self):
        return 'red'
def nested(depth):
    value = 0
    for _ in range(depth):
        value = [value]
    return value
loop = []
loop.append(loop)
";

async fn ending(expression: &str) -> Request {
    Script::new(&format!("{SETUP}_ph_return({expression})")).await.start().await
}

#[tokio::test]
async fn values_come_back_as_they_went_in() {
    let rows: Vec<_> =
        (0..20_000).map(|n| json!({"id": n, "name": format!("é{}", n % 9000)})).collect();
    let scalars = json!([null, true, i64::MIN, u64::MAX, 1.0, -0.0, 1e300, "", "a\0😀", {}, []]);
    let inputs = Object::from_iter([
        ("scalars", scalars.into()),
        ("bytes", Value::bytes([0, 255])),
        ("rows", json!(rows).into()),
    ]);
    let request = Script::new("_ph_inputs").await.answer(Answer::Start(inputs.clone())).await;
    assert!(request == Request::Returned(inputs.into()));
}

#[tokio::test]
async fn python_values_take_their_usual_json_form() {
    for (expression, expected) in [
        ("[(1, 2), {3}, frozenset([4]), deque([5])]", json!([[1, 2], [3], [4], [5]])),
        ("[namedtuple('N', 'a b')(1, 2), Counter('aa')]", json!([[1, 2], {"a": 2}])),
        ("[range(2), {'a': 1}.keys(), {'a': 1}.items()]", json!([[0, 1], ["a"], [["a", 1]]])),
        (
            "{'k': [iter([1]), date(2020, 1, 2), Colour()]}",
            json!({"k": [[1], "2020-01-02", "red"]}),
        ),
        ("{Colour(): 1}", json!({"red": 1})),
        ("Point(Point(1))", json!({"x": {"x": 1}})),
        ("Point({1: 2}.values())", json!({"x": [2]})),
        (
            "[datetime(2020, 1, 2, 3, 4, tzinfo=timezone(timedelta(minutes=-90))), time(1, 2, 3, 4)]",
            json!(["2020-01-02T03:04:00-01:30", "01:02:03.000004"]),
        ),
        (
            "[Decimal(d) for d in ['19.90', '-5', '0.00', '1E+3', '0.1234567890123456789', '1E+400']]",
            json!([19.9, -5, 0.0, 1000.0, "0.1234567890123456789", "1E+400"]),
        ),
        (
            "{2: 0, 1.5: 0, True: 0, None: 0, -1e999: 0, 10**20: 0, date(2020, 1, 2): 0}",
            json!({"2": 0, "1.5": 0, "true": 0, "null": 0, "-Infinity": 0,
                   "100000000000000000000": 0, "2020-01-02": 0}),
        ),
    ] {
        assert_eq!(ending(expression).await, returned(expected), "{expression}");
    }
    assert!(matches!(ending("nested(126)").await, Request::Returned(_)));
}

#[tokio::test]
async fn what_has_no_json_form_is_named() {
    for (expression, error) in [
        ("float('nan')", "ValueError: the float nan"),
        ("Decimal('-Infinity')", "ValueError: Decimal('-Infinity')"),
        ("[2**64]", "ValueError: an integer of more than 64 bits"),
        ("-2**63 - 1", "ValueError: an integer of more than 64 bits"),
        ("loop", "ValueError: a value that contains itself"),
        ("[range(1), loop]", "ValueError: the value nests too deeply, or contains itself"),
        ("nested(127)", "ValueError: a value that nests over 127 levels"),
        ("nested(5000)", "ValueError: a value that nests over 127 levels"),
        ("{1: 0, '1': 0}", "ValueError: a dict with two keys that become \"1\""),
        ("{'red': 0, Colour(): 0}", "ValueError: a dict with two keys that become 'red'"),
        ("{Plain(): 0}", "TypeError: a dict key of type Plain"),
        ("{(1, 2): 0}", "TypeError: a dict key of type tuple"),
        ("nested", "TypeError: <function"),
        ("Plain()", "TypeError: an object of type Plain"),
        ("Colour", "TypeError: <class 'Colour'>"),
        ("timedelta(1)", "TypeError: an object of type timedelta"),
    ] {
        let raised = raised(ending(expression).await);
        assert!(raised.starts_with(error), "{expression}: {raised}");
    }
}

#[tokio::test]
async fn a_script_can_catch_a_bad_input_before_any_call_is_made() {
    let code = "try:\n  _ph_calls([(0, {}), (0, {'a': len})], False, False)\n\
                except TypeError:\n  return 'caught'";
    assert_eq!(Script::new(code).await.start().await, returned(json!("caught")));
}
