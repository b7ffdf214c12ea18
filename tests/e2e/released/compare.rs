//! Compares JSON with what the release gave.

use serde_json::Value;

/// Stands for an id, a time, fuel or wording: any value but `null`.
const ANY: &str = "*";
/// Lists that may gain entries, at any place.
const GROWING_LISTS: [&str; 3] = ["tools", "actions", "plugins"];
/// Keys that say something by being absent.
const NEVER_ADDED: [&str; 2] = ["error", "cleanup_failed"];

/// Collects every difference, so that one run of a test shows them all.
#[derive(Debug, Default)]
pub struct Differences(Vec<String>);

impl Differences {
    /// Objects may have gained keys.
    pub fn compare(&mut self, place: &str, released: &Value, now: &Value) {
        let key = place.rsplit('.').next().unwrap();
        match (released, now) {
            (Value::String(any), now) if any == ANY && !now.is_null() => {}
            (Value::Object(released), Value::Object(now)) => {
                for (key, value) in released {
                    match now.get(key) {
                        Some(found) => self.compare(&format!("{place}.{key}"), value, found),
                        None => self.0.push(format!("{place}.{key}: was {value}, is gone")),
                    }
                }
                for key in NEVER_ADDED {
                    if let (None, Some(added)) = (released.get(key), now.get(key)) {
                        self.0.push(format!("{place}.{key}: was absent, is {added}"));
                    }
                }
            }
            (Value::Array(released), Value::Array(now)) if GROWING_LISTS.contains(&key) => {
                for entry in released {
                    let name = entry.get("name").unwrap_or(entry);
                    let found = now.iter().find(|now| now.get("name").unwrap_or(now) == name);
                    self.compare(&format!("{place}[{name}]"), entry, found.unwrap_or(&Value::Null));
                }
            }
            // Only the nearest name was recorded, since new actions and ports push in behind it.
            (Value::Array(released), Value::Array(now))
                if key == "candidates" && now.starts_with(released) => {}
            (Value::Array(released), Value::Array(now)) if released.len() == now.len() => {
                for (index, (released, now)) in released.iter().zip(now).enumerate() {
                    self.compare(&format!("{place}[{index}]"), released, now);
                }
            }
            _ => self.compare_exactly(place, released, now),
        }
    }

    pub fn compare_exactly(&mut self, place: &str, released: &Value, now: &Value) {
        if released != now {
            self.0.push(format!("{place}:\n  was {released}\n  is  {now}"));
        }
    }

    #[track_caller]
    pub fn assert_none(self) {
        assert!(self.0.is_empty(), "this differs from the release:\n{}", self.0.join("\n"));
    }
}

#[test]
fn additions_pass_and_changes_do_not() {
    use serde_json::json;

    let count = |now: Value| {
        let mut differences = Differences::default();
        let released = json!({"id": "*", "steps": [1], "tools": [{"name": "b"}]});
        differences.compare("", &released, &now);
        differences.0.len()
    };
    assert_eq!(
        count(json!({"id": 7, "steps": [1], "tools": [{"name": "a"}, {"name": "b"}], "new": 1})),
        0
    );
    assert_eq!(count(json!({"steps": [1, 2], "tools": [{"name": "a"}], "error": {}})), 4);
}
