//! Prompt files, flags, refusals and where the output goes.

use rowcall_testkit::{Ended, Process, Provider};
use serde_json::{Value, json};

use crate::{RUN, project, slow_echo};

#[test]
fn the_request_has_only_what_was_set() {
    let provider = Provider::echo();
    let project = project(&provider, 0, "");
    project.write("in.csv", "책 이름,lang\n토지,Korean\n");
    let prompt = r#"'{"book": {"title": "{{ 책 이름 }}"}}'"#;
    project.write("job.yaml", format!("input: in.csv\nmodel: m\nsystem: Answer in {{{{lang}}}}.\nprompt: {prompt}\n"));
    project.run(RUN).exits(0).says("columns 책 이름, lang");
    let messages = json!([
        {"role": "system", "content": "Answer in Korean."},
        {"role": "user", "content": r#"{"book": {"title": "토지"}}"#},
    ]);
    assert_eq!(
        provider.calls()[0].body,
        json!({"model": "stand-in", "messages": messages, "max_completion_tokens": 1000})
    );
}

#[test]
fn a_prompt_with_no_dataset_runs_once_each_time() {
    let provider = Provider::echo();
    let project = project(&provider, 0, "");
    for calls in [1, 2] {
        let summary = project.json("run --model m --prompt hello");
        assert_eq!((&summary["output"], &summary["rows"], provider.count()), (&json!("echo: hello"), &json!(1), calls));
    }
}

#[test]
fn the_whole_dataset_goes_into_one_call_unless_per_row() {
    let provider = Provider::echo();
    let project = project(&provider, 2, "");
    project.run("run job.yaml --prompt {{dataset}} --output out.csv").exits(0);
    let expected = [["output_response", "output_response_status"], ["echo: id,text\n1,row 1\n2,row 2", "ok"]];
    assert_eq!(project.table("out.csv"), expected);

    project.write_job("per_row: true");
    assert_eq!(project.json("run job.yaml --prompt hello")["succeeded"], 2);
    assert_eq!(provider.count(), 3);
}

#[test]
fn a_pipe_gets_json_lines() {
    let provider = Provider::echo();
    let ended = project(&provider, 2, "").run("run job.yaml").exits(0);
    let rows: Vec<Value> = ended.stdout.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(rows.len(), 2);
    assert_eq!(
        rows[1],
        json!({"id": "2", "text": "row 2", "output_response": "echo: row 2", "output_response_status": "ok"})
    );
}

#[test]
fn progress_comes_as_plain_lines_where_there_is_no_terminal() {
    let provider = slow_echo(300);
    let project = project(&provider, 1_000, "concurrency = 1");
    let run = project.start(RUN);
    run.wait_until("a line with the time left", || run.stderr().contains(" left, 0 failed, "));
    assert!(run.stderr().contains("/1,000 rows, ") && !run.stderr().contains(['\r', '\x1b']), "{}", run.stderr());
}

#[test]
fn paths_and_the_configuration_are_found_beside_the_file() {
    let provider = Provider::echo();
    let project = project(&provider, 2, "");
    std::fs::create_dir(project.path("elsewhere")).unwrap();
    let mut command = project.command("run ../job.yaml --output out.csv");
    Ended::of(&Process::spawn(command.current_dir(project.path("elsewhere")))).exits(0);
    project.assert_echoes("elsewhere/out.csv", 2);
}

#[test]
fn an_export_with_a_byte_order_mark_can_be_run_again() {
    let provider = Provider::echo();
    let project = project(&provider, 0, "");
    project.write("in.csv", "\u{feff}이름,나이\r\n민수,=1+1\r\n");
    project.run("run job.yaml --prompt {{이름}} --output out.csv").exits(0).says("1 cell got a leading apostrophe");
    project.run("run job.yaml --prompt {{이름}}! --input out.csv --output-column second --output again.csv").exits(0);
    assert_eq!(project.table("again.csv")[1], ["민수", "'=1+1", "echo: 민수", "ok", "echo: 민수!", "ok"]);
}

#[test]
fn bad_input_is_refused_before_any_call() {
    let provider = Provider::echo();
    let project = project(&provider, 2_000, "max_output_tokens = 500");
    project.write("late.csv", project.read("in.csv") + "1,2,3\n");
    project.write("huge.csv", format!("text\n{}\n", "x".repeat(17 << 20)));
    project.write("typo.yaml", "model: m\npromt: hi\n");
    project.write("long.yaml", "model: m\nprompt: hi\nmax_output_tokens: 501\n");
    for (line, cause) in [
        ("job.yaml --prompt {{txt}}", "Did you mean `text`?"),
        ("job.yaml --prompt hello", "nothing reads the input"),
        ("job.yaml --prompt {{text}}{{dataset}}", "set a budget"),
        ("job.yaml --model n", "Did you mean `m`?"),
        ("job.yaml --model openai/x", "OPENAI_API_KEY is not set"),
        ("job.yaml --output-column id", "already has a column `id`"),
        ("job.yaml --output ./in.csv", "would replace the input"),
        ("job.yaml --output missing/out.csv", "missing"),
        ("job.yaml --output out.docx", "out.docx"),
        ("job.yaml --input missing.csv", "missing.csv"),
        ("job.yaml --input late.csv", "line 2002"),
        ("job.yaml --input huge.csv", "line 2"),
        ("job.yaml --detach", "needs --server"),
        ("typo.yaml", "promt"),
        ("long.yaml", "at most 500"),
        ("in.csv", "--input in.csv"),
        ("--prompt hi", "--model"),
    ] {
        let refusal = project.run(&format!("run {line} --json")).exits(2).says(cause).json();
        assert!(refusal["error"].as_str().unwrap().contains(cause));
    }
    assert_eq!((provider.count(), project.json("runs")), (0, json!({"runs": []})));
    assert_eq!(project.json("dataset list")["datasets"].as_array().unwrap().len(), 1);
}

#[cfg(feature = "local-models")]
#[test]
fn a_local_model_answers_with_no_key_and_no_server() {
    let provider = Provider::echo();
    let project = project(&provider, 0, "");
    project.write("in.csv", "text\nWhat is the capital of France?\n");
    project.write_job("max_output_tokens: 12");
    project.run(&format!("{RUN} --model local/HuggingFaceTB/SmolLM2-135M-Instruct")).exits(0);
    assert!(project.table("out.csv")[1][1].contains("Paris"), "{}", project.read("out.csv"));

    let paused = project.run(&format!("{RUN} --model local//no/such/folder")).exits(3).says("/no/such/folder").json();
    assert_eq!((&paused["failed"], provider.count()), (&json!(0), 0));
}

#[test]
fn no_command_writes_over_the_input() {
    let provider = Provider::echo();
    let project = project(&provider, 2, "");
    project.run(RUN).exits(0);
    let (id, input) = (project.last_run(), project.read("in.csv"));
    for command in ["export", "resume", "retry", "credits receipt"] {
        project.run(&format!("{command} {id} --output in.csv")).exits(2).says("would replace the input");
        project.run(&format!("{command} {id} --output out.csv")).exits(0);
    }
    assert_eq!(project.read("in.csv"), input);
}

#[test]
fn quotes_that_may_join_the_rows_of_a_tsv_are_refused() {
    let provider = Provider::echo();
    let project = project(&provider, 0, "");
    project.write("in.tsv", "id\ttext\n1\t\"so bad\n2\tfine\n3\tit was 5\"\n");
    project.run(&format!("{RUN} --input in.tsv")).exits(2).says("one row of 3 lines");
    assert_eq!(project.run(&format!("{RUN} --input in.tsv --delimiter tab")).exits(0).json()["rows"], 1);
}
