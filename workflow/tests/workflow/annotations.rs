//! What the schemas tell a canvas is what the checks do.

use rowcall_core::schema::Schema;
use rowcall_workflow::{NodeType, Workflow, node_types};
use serde_json::{Value, json};

fn new_node(about: &NodeType) -> Value {
    let mut node = about.schema["x-new"].clone();
    node["type"] = about.name.into();
    node
}

#[test]
fn a_new_node_fits_its_schema() {
    for about in node_types() {
        let plain = about.plain_schema().to_string();
        assert!(!plain.contains("\"x-"), "{plain}");
        assert_eq!(Schema::parse(&plain).unwrap().faults(&new_node(&about)), None, "{}", about.name);
    }
}

#[test]
fn an_edge_is_refused_unless_its_port_takes_what_its_node_gives() {
    let (types, mut outcomes) = (node_types(), [0, 0]);
    for from in &types {
        let whole = from.handles.first().map_or("A".to_owned(), |handle| format!("A.{handle}"));
        let outputs = from.outputs.iter().filter(|_| from.handles.is_empty() && from.name != "start");
        let mut ends = Vec::from_iter(outputs.map(|name| (format!("A.{name}"), &from.schema["x-outputs"][name])));
        ends.push((whole, &from.schema["x-gives"]));
        for ((end, gives), to) in ends.iter().flat_map(|end| types.iter().map(move |to| (end, to))) {
            for (port, takes) in to.schema["x-ports"].as_object().unwrap() {
                let edge = format!("{end} -> B.{port}");
                let file = json!({"nodes": {"A": new_node(from), "B": new_node(to)}, "edges": [edge]});
                let faults = Workflow::parse(&file.to_string()).err().unwrap_or_default();
                let is_refused = faults.iter().any(|fault| {
                    fault.message.starts_with(&format!("`{edge}`:")) && !fault.message.contains("none comes into")
                });
                let fits = takes.as_array().unwrap().iter().any(|taken| gives.as_array().unwrap().contains(taken));
                assert_eq!(is_refused, !fits, "{edge}, from {} to {}", from.name, to.name);
                outcomes[usize::from(fits)] += 1;
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}
