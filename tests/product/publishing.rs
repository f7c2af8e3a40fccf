//! Drafts, versions and presets, and what another space gets of a workflow.

use rowcall_testkit::{
    Ended, Process, Project, Provider, Reply, check_books,
    outside::{Response, Server},
};
use serde_json::json;

use crate::{BackEnd, gated_echo, project};

on_servers!(
    a_run_keeps_its_version_and_editors_do_not_overwrite_each_other,
    another_space_pays_and_gets_only_the_output
);

fn write_flow(project: &Project, words: &str) {
    let llm = format!("{{type: llm, model: m, prompt: \"{words} {{{{userMessage}}}}\"}}");
    let nodes = format!("{{start: {{type: start, input: chat}}, a: {llm}, b: {llm}, end: {{type: end}}}}");
    project.write("flow.yaml", format!("name: 인사\nnodes: {nodes}\nedges: [start -> a, a -> b, b -> end]\n"));
}

fn with_key(project: &Project, key: &str, line: &str) -> Ended {
    Ended::of(&Process::spawn(project.command(line).env("ROWCALL_TOKEN", key)))
}

fn a_run_keeps_its_version_and_editors_do_not_overwrite_each_other(back_end: BackEnd) {
    let (provider, gate) = gated_echo(0);
    let (project, _servers) = back_end.project(&provider, 0, "");
    write_flow(&project, "one");
    assert_eq!(project.json("workflow save flow.yaml")["revision"], 1);
    project.run("run --workflow 인사 --message a").exits(2).says("has not been published");
    assert_eq!(project.json("workflow publish 인사")["version"], 1);
    let command = project.start("run --workflow 인사 --message a --json");
    command.wait_until("the first node is in flight", || provider.count() == 1);

    write_flow(&project, "two");
    assert_eq!(project.json("workflow save flow.yaml --revision 1")["revision"], 2);
    write_flow(&project, "lost");
    project.run("workflow save flow.yaml --revision 1").exits(2).says("is at revision 2, not 1");
    project.run("workflow publish 인사 --revision 1").exits(2);
    assert_eq!(project.json("workflow publish 인사")["version"], 2);
    gate.open();
    assert_eq!(Ended::of(&command).exits(0).json()["output"], "echo: one a");
    assert_eq!(project.json("run --workflow 인사 --message a")["output"], "echo: two a");
    assert_eq!(project.json("run --workflow 인사@1 --message b")["output"], "echo: one b");
    assert!(project.run("workflow show 인사@1").exits(0).stdout.contains("one {{userMessage}}"));
    assert_eq!(project.json("workflow versions 인사")["versions"].as_array().unwrap().len(), 2);
}

fn another_space_pays_and_gets_only_the_output(back_end: BackEnd) {
    let service = Server::start(|request| match request.path() {
        "/good" => Response::text(200, "private record"),
        _ => Response::text(404, "private detail"),
    });
    let provider = Provider::start(|_| Reply::text("public answer"));
    let tool = format!(
        "[tools.crm.request]\ndescription = \"A test.\"\nurl = \"{}/{{{{id}}}}\"\nparameters = {{type = \"object\", properties = {{id = {{type = \"string\"}}}}}}",
        service.url()
    );
    let (project, _servers) = back_end.project(&provider, 2, &format!("spaces = [\"default\"]\n{tool}"));
    project.write(
        "flow.yaml",
        r#"
nodes:
  start: {type: start, input: chat}
  private: {type: tool, tool: crm, arguments: {id: "{{userMessage}}"}}
  data: {type: dataset, file: in.csv}
  agent: {type: agent_prompt, model: m, prompt: "{{private.result}} {{text}}"}
  text: {type: text_output}
  say: {type: llm, model: m, prompt: "{{private.result}}"}
  end: {type: end, output: {answer: "{{say.result}}", table: "{{agent.dataset}}"}}
edges: [start -> private, private -> agent, data -> agent, agent -> text, text -> say, say -> end]
"#,
    );
    project.json("workflow publish flow.yaml --name lookup");
    project.json("space create shop");
    project.json("credits grant 10 --space shop");
    let key = project.json("key create --space shop --role owner")["secret"].as_str().unwrap().to_owned();
    let shop = |line: &str| with_key(&project, &key, line);
    shop("run --workflow default/lookup --message good").exits(2).says("there is no workflow");
    project.json("workflow publish lookup --visibility everyone");

    let good = shop("run --workflow default/lookup --message good --json").exits(0);
    let (end, failed) = (good.json(), shop("run --workflow default/lookup --message bad --json").exits(1));
    assert_eq!((&end["output"]["answer"], &end["credits"]), (&json!("public answer"), &json!(3)));
    let (run, table) = (end["run"].as_str().unwrap(), &end["output"]["table"]);
    let mut seen = vec![
        good,
        failed,
        shop("credits --json").exits(0),
        shop("workflow list --json").exits(0),
        shop("dataset list --json").exits(0),
    ];
    for line in [
        format!("trace {run} 1"),
        format!("trace {} 1", table["run"].as_str().unwrap()),
        format!("dataset export {}", table["id"].as_str().unwrap()),
        "workflow show default/lookup@2".to_owned(),
        "workflow delete default/lookup".to_owned(),
        "run --workflow default/lookup@1 --message good".to_owned(),
        "run --workflow default/lookup@draft --message good".to_owned(),
        "run --workflow default/lookup --message good --node private".to_owned(),
    ] {
        seen.push(shop(&line).exits(2));
    }
    assert!(
        seen.iter().all(|it| !format!("{}{}", it.stdout, it.stderr).contains("private") && !it.stdout.contains("crm")),
        "{seen:?}"
    );
    // The publisher sees its own in.csv, and none of what the caller's runs have made.
    assert_eq!(project.json("dataset list")["datasets"].as_array().unwrap().len(), 1);
    assert_eq!((&project.json("credits --space shop")["balance"], check_books(&project)), (&json!(7), 0.0));
}

#[test]
fn a_private_workflow_is_its_publishers() {
    let provider = Provider::echo();
    let (project, _servers) = BackEnd::Serve.project(&provider, 0, "");
    let [author, colleague] = [(); 2].map(|()| project.json("key create")["secret"].as_str().unwrap().to_owned());
    write_flow(&project, "mine");
    with_key(&project, &author, "workflow publish flow.yaml --visibility private").exits(0);
    with_key(&project, &author, "run --workflow 인사 --message a").exits(0);
    for line in [
        "run --workflow 인사 --message a",
        "workflow show 인사",
        "workflow delete 인사",
        "workflow publish 인사 --visibility space",
    ] {
        with_key(&project, &colleague, line).exits(2);
    }
    assert_eq!(with_key(&project, &colleague, "workflow list --json").json()["workflows"], json!([]));
}

#[test]
fn a_node_takes_a_preset_and_overrides_it() {
    let provider = Provider::echo();
    let project = project(&provider, 0, "");
    project.write("polite.yaml", "model: m\nsystem: Be {{polite}}.\ntemperature: 0.2\nmax_output_tokens: 50");
    project.json("preset save 공손 polite.yaml");
    project.write("flow.yaml", "nodes: {a: {type: start, input: chat}, b: {type: llm, preset: 공손, temperature: 0.9}, c: {type: end}}\nedges: [a -> b, b -> c]");
    project.json("run flow.yaml --message hi");
    let call = provider.calls().remove(0);
    assert_eq!(
        (call.system.as_deref(), &call.body["temperature"], call.output_limit),
        (Some("Be {{polite}}."), &json!(0.9), Some(50))
    );
    project.json("preset delete 공손");
    project.run("run flow.yaml --message hi").exits(2).says("there is no preset `공손`");
}

#[test]
fn a_published_file_keeps_its_budget_and_an_unedited_draft_follows_it() {
    let provider = Provider::echo();
    let project = project(&provider, 0, "");
    write_flow(&project, "one");
    project.run("workflow publish flow.yaml").exits(0);
    write_flow(&project, "two");
    project.write("flow.yaml", project.read("flow.yaml") + "budget: 1\n");
    project.run("workflow publish flow.yaml").exits(0);
    assert!(project.run("workflow show 인사").exits(0).stdout.contains("two"));
    project.run("run --workflow 인사 --message a").exits(3).says("the budget of 1 credit");
    project.run("run flow.yaml --message a --node b --given aa={}").exits(2).says("Did you mean `a`?");
    assert_eq!(provider.count(), 1);
}
