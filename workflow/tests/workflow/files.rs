//! The file as a whole: its forms, its content, its inputs, its schema and the manual's examples.

use rowcall_core::{credits::Credits, schema::Schema};
use rowcall_workflow::{Form, edit::outline, is_workflow, json_schema, node_types};
use serde_json::{Value, json};

use crate::engine::{REFINE, run, workflow};

#[test]
fn a_workflow_is_told_from_a_prompt_file() {
    for text in [REFINE, "\u{feff}nodes:\r\n  a: [", "a: b: c\n'nodes' :", "{\n \"nodes\": {", r#"{"nodes": {}}"#] {
        assert!(is_workflow(text), "{text}");
    }
    for text in ["", "prompt: |\n  nodes: a", "prompt: |\n  nodes: a\nb: [", r#"{"schema": {"nodes": 1}}"#, "- nodes"] {
        assert!(!is_workflow(text), "{text}");
    }
}

#[test]
fn content_ignores_what_changes_no_result() {
    let content = |text: &str| workflow(text).content();
    let windows = format!("\u{feff}input: a.csv\nbudget: 1.5\ndescription: d\n{REFINE}").replace('\n', "\r\n");
    assert_eq!((workflow(&windows).input, workflow(&windows).budget), (Some("a.csv".into()), Some(Credits(1_500_000))));
    for same in [
        windows,
        REFINE.replace("type: llm, model: small", "model: 'small', description: d, position: {x: 1, y: 2}, type: llm"),
        REFINE.replace("  - 시작 -> 분기\n", "") + "  - START->분기.input\n",
        REFINE.replace("끝", "\u{1101}\u{1173}\u{11c0}"),
    ] {
        assert_eq!(content(&same), content(REFINE));
    }
    for (old, new) in [("Round", "round"), ("default: 0", "default: 1"), ("분기.else", "분기.asked"), ("rounds:", "n:")]
    {
        assert_ne!(content(&REFINE.replace(old, new)), content(REFINE));
    }
}

#[test]
fn a_form_is_typed_strictly() {
    let text = |kind: &str| {
        format!("{{nodes: {{S: {{type: start, input: {{form: {{값: {kind}}}}}}}, E: {{type: end}}}}, edges: [S -> E]}}")
    };
    for (kind, cell, value) in [
        ("number", " 1.50 ", json!(1.5)),
        ("number", "9007199254740993", json!(9_007_199_254_740_993_u64)),
        ("number", "", Value::Null),
        ("integer", "5.0", json!(5)),
        ("string", " 007", json!(" 007")),
        ("string", "", json!("")),
        ("boolean", "TRUE", json!(true)),
        ("object", r#"{"a": []}"#, json!({"a": []})),
        ("any", "007", json!("007")),
        ("any", "[1]", json!([1])),
    ] {
        assert_eq!(run(&text(kind), &[cell]).output()["output"]["값"], value, "{kind} {cell}");
    }
    let refused = [
        ("number", "1,50"),
        ("number", "NaN"),
        ("number", "1e999"),
        ("integer", "1.5"),
        ("boolean", "yes"),
        ("array", "{}"),
    ];
    for (kind, cell) in refused.into_iter().chain([("number", "123456789012345678901234")]) {
        let fault = workflow(&text(kind)).read_input(&[cell.to_owned()]).unwrap_err();
        assert!(fault.starts_with("the field `값` must be") && fault.contains(cell), "{fault}");
    }
    let one = workflow(&text("any"));
    assert_eq!(
        (one.form(), one.is_text(), one.read_input(&[]).is_err()),
        (Form::Fields(vec!["값".into()]), true, true)
    );
}

#[test]
fn the_published_schema_is_current() {
    let published: Value = serde_json::from_str(include_str!("../../../docs/workflow.schema.json")).unwrap();
    assert!(published == json_schema(), "run `rowcall workflow schema > docs/workflow.schema.json`");
}

#[test]
fn the_manuals_workflows_are_sound_and_fit_the_schema() {
    let manual = [include_str!("../../../docs/workflows.md"), include_str!("../../../docs/nodes.md")].concat();
    let blocks = manual.split("```yaml\n").skip(1).filter_map(|block| block.split("```").next());
    let (files, schema): (Vec<_>, _) =
        (blocks.filter(|block| is_workflow(block)).collect(), Schema::parse(&json_schema().to_string()).unwrap());
    assert!(files.len() >= 3);
    for file in files {
        workflow(file);
        assert_eq!(schema.faults(&outline(file).unwrap()), None);
    }
    assert!(schema.faults(&outline(&REFINE.replace("model:", "modle:")).unwrap()).is_some());
    for about in node_types() {
        assert!(manual.contains(&format!("## `{}`", about.name)), "{}", about.name);
        assert!(!about.schema.to_string().contains("$ref"));
    }
}
