//! Custom tools that come through the API: where they may go, and with which secrets.

use rowcall_testkit::{
    Project, Reply,
    outside::{Response, Server},
};
use serde_json::json;

use crate::{BackEnd, RUN, answers, one_round, project};

const TRICKY: &str = "a/../b?c=1&d=\"{{secrets.crm}}\" 한글";

fn write_job(project: &Project, origin: &str) {
    project.write_job(&format!(
        r#"tools:
  - name: note
    description: Adds a note.
    parameters: {{type: object, properties: {{text: {{type: string}}, count: {{type: integer}}}}, required: [text]}}
    method: POST
    url: "{origin}/notes/{{{{text}}}}"
    headers: {{Authorization: "Bearer {{{{secrets.crm}}}}"}}
    body: {{text: "{{{{text}}}}", count: "{{{{count}}}}"}}"#
    ));
}

#[test]
fn a_url_from_a_spec_cannot_reach_this_machine() {
    let service = Server::start(|_| Response::text(200, "reached"));
    let provider = one_round(|_| Reply::tool_call("note", json!({"text": "a"})));
    let mut project = project(&provider, 1, "[secrets.crm]\nenv = \"CRM_KEY\"");
    project.set_env("CRM_KEY", "the-crm-secret");
    let _servers = BackEnd::Serve.start(&mut project);
    for host in ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"] {
        write_job(&project, &format!("http://{host}:{}", service.port()));
        project.run(RUN).exits(2).says("allow_addresses");
    }
    assert_eq!((service.count(), provider.count()), (0, 0));
}

#[test]
fn arguments_stay_data_and_a_secret_stays_in_its_space_and_out_of_the_store() {
    let service =
        Server::start(|request| Response::text(200, &format!("got {}", request.header("authorization").unwrap())));
    let provider = one_round(|_| Reply::tool_call("note", json!({"text": TRICKY, "count": 9_007_199_254_740_993_u64})));
    let mut project = project(&provider, 1, "[secrets.crm]\nenv = \"CRM_KEY\"");
    project.edit("rowcall.toml", "[providers.lab]", "allow_addresses = [\"127.0.0.1\"]\n[providers.lab]");
    project.set_env("CRM_KEY", "the-crm-secret");
    write_job(&project, &service.url());
    project.run(RUN).exits(0);
    let request = service.requests().remove(0);
    assert_eq!(request.json(), json!({"text": TRICKY, "count": 9_007_199_254_740_993_u64}));
    assert!(
        request.target.starts_with("/notes/a%2F..%2Fb%3F") && !request.target.contains("the-crm"),
        "{}",
        request.target
    );
    assert_eq!(request.header("authorization"), Some("Bearer the-crm-secret"));
    assert!(answers(&project)[0].starts_with("got Bearer "));
    assert!(
        !String::from_utf8_lossy(&std::fs::read(project.path("data/rowcall.db")).unwrap()).contains("the-crm-secret")
    );

    project.json("space create shop");
    project.run(&format!("{RUN} --space shop")).exits(2).says("the space has no secret `crm`");
    project.edit("rowcall.toml", "env = ", "hosts = [\"crm.example.com\"]\nenv = ");
    project.run(RUN).exits(2).says("no secret `crm` for 127.0.0.1");
}
