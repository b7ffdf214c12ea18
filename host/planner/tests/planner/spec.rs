//! The specs of missing plugins.

use planhost_planner::PluginSpec;

use crate::server::{BOTH, say};
use crate::*;

fn with_inputs(inputs: Value) -> Value {
    json!({"name": "PDF-toText", "description": "Extracts text.", "inputs": inputs, "outputs": ["text"]})
}

#[tokio::test]
async fn a_spec_is_normalised_and_reads_back_the_same() {
    let inputs =
        json!([{"name": "pdfFile", "type": "bytes", "description": "The PDF", "required": false}]);
    let answer = json!({"type": "new_plugin_required", "spec": with_inputs(inputs)});
    for provider in BOTH {
        let outcome =
            ask(&scripted(provider, [say(format!("Nothing reads PDF.\n{answer}"))]).0).await;
        let Ok(Outcome::NewPlugin(spec)) = outcome else { panic!("{outcome:?}") };
        let bytes = json!({"type": "string", "contentEncoding": "base64"});
        let expected = json!({
            "name": "pdf_to_text",
            "description": "Extracts text.",
            "inputs": [{"name": "pdf_file", "description": "The PDF", "schema": bytes, "required": false}],
            "outputs": [{"name": "text", "description": "", "schema": {}, "required": true}],
        });
        assert_eq!(json!(spec), expected);
        assert_eq!(PluginSpec::from_json(&expected).unwrap(), spec);
    }
}

#[test]
fn ports_are_read_in_every_usual_form() {
    let forms = [
        json!([{"name": "page", "type": "integer"}]),
        json!([{"name": "page", "schema": {"type": "integer"}}]),
        json!({"page": "Integer"}),
        json!({"page": {"type": "integer"}}),
        json!({"type": "object", "properties": {"page": {"type": "integer"}}, "required": ["page"]}),
    ];
    for form in forms {
        let inputs = PluginSpec::from_json(&with_inputs(form)).unwrap().inputs;
        let page = json!({"name": "page", "description": "", "schema": {"type": "integer"}, "required": true});
        assert_eq!(json!(inputs), json!([page]));
    }
    let described = PluginSpec::from_json(&with_inputs(json!({"page": "Which page"}))).unwrap();
    assert_eq!(described.inputs[0].description, "Which page");
}

#[test]
fn a_faulty_spec_is_refused_with_its_cause() {
    let cases = [
        (
            json!({"name": "../..", "description": ""}),
            "the spec needs a `name` such as `pdf_text`, not `../..`",
        ),
        (json!({"name": "pdf"}), "the spec needs a `description`"),
        (with_inputs(json!("a PDF")), "the spec's `inputs`: expected an array of ports"),
        (
            with_inputs(json!(["pageNo", "page_no"])),
            "the spec's `inputs`: `page_no` is listed twice",
        ),
        (
            with_inputs(json!([{"type": "string"}])),
            "each of the spec's `inputs` needs a `name` such as `pdf_text`",
        ),
    ];
    for (spec, expected) in cases {
        assert_eq!(PluginSpec::from_json(&spec).unwrap_err().to_string(), expected);
    }
}
