//! The dataset tools in a run: folders, references, the file store and Python.

use std::process::Command;

use rowcall_testkit::{Cluster, Ended, Postgres, Process, Project, Provider, Redis, Reply, Seaweed};
use serde_json::json;

use crate::{BackEnd, RUN, answers, column, one_round, project};

on_every_back_end!(questions_are_answered_from_a_folder_of_manuals, python_has_the_primary_dataset_and_nothing_else);

/// Writes `manuals/` and `broken/`.
fn add_documents(project: &Project) {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/documents/tests/fixtures.py");
    Ended::of(&Process::spawn(Command::new(rowcall_testkit::python()).arg(script).arg(project.path("")))).exits(0);
}

fn stored_files(project: &Project) -> usize {
    std::fs::read_dir(project.path("data/files/default")).map_or(0, Iterator::count)
}

fn searches() -> Provider {
    one_round(|call| Reply::tool_call("search_documents", json!({"query": call.prompt, "limit": 1})))
}

fn ask_manuals(project: &Project) {
    add_documents(project);
    project.write("in.csv", "text\n배수 호스를\n건전지\n충전\n");
    project.write_job("tools: [search_documents]\nreferences: {설명서: manuals}");
    project.run(RUN).exits(0).says("8 documents, 8 new");
    for (answer, words) in
        answers(project).iter().zip([["세탁기.pdf", "E21"], ["에어컨.docx", "AAA"], ["청소기.pptx", "4시간"]])
    {
        assert!(words.iter().chain(&["설명서"]).all(|word| answer.contains(word)), "{answer}");
    }
}

fn questions_are_answered_from_a_folder_of_manuals(back_end: BackEnd) {
    let provider = searches();
    let (project, _servers) = back_end.project(&provider, 0, "");
    ask_manuals(&project);
    let first = project.last_run();
    project.run(RUN).exits(0).says("8 documents, 0 new");
    project.json(&format!("delete {first}"));
    assert_eq!(stored_files(&project), 8);
    project.json(&format!("delete {}", project.last_run()));
    assert_eq!((stored_files(&project), &project.json("dataset list")["datasets"]), (0, &json!([])));
}

#[test]
fn files_can_be_kept_in_s3() {
    let (provider, s3) = (searches(), Seaweed::start());
    let mut project = project(&provider, 0, "");
    let mut cluster = Cluster::on(Redis::start(), Postgres::start());
    let plain = project.env.clone();
    s3.env().iter().for_each(|(name, value)| project.set_env(name, value));
    project.set_env("ROWCALL_FILE_STORE", &s3.url());
    cluster.add_coordinator(&project);
    project.env = plain;
    cluster.coordinators[0].adopt(&mut project);
    cluster.add_worker(&project, "");
    ask_manuals(&project);
    assert_eq!((s3.objects(), stored_files(&project)), (8, 0));
    project.json(&format!("delete {}", project.last_run()));
    assert_eq!(s3.objects(), 0);
}

#[test]
fn the_manuals_example_finds_its_answers() {
    let provider = one_round(|call| Reply::tool_call("search_documents", json!({"query": call.prompt, "limit": 1})));
    let project = project(&provider, 0, "");
    project
        .run(&format!("run {}/examples/manuals.yaml --model m --output out.csv", env!("CARGO_MANIFEST_DIR")))
        .exits(0);
    for (answer, file) in answers(&project).iter().zip(["세탁기", "냉장고", "공기청정기", "세탁기"]) {
        assert!(answer.contains(&format!("{file}.md")), "{answer}");
    }
}

#[test]
fn each_document_of_a_folder_is_a_row_and_a_damaged_one_says_so() {
    let provider = one_round(|call| Reply::tool_call("read_file_by_key", json!({"key": call.prompt})));
    let project = project(&provider, 0, "");
    add_documents(&project);
    project.write("broken/notes.hwp", "?");
    project.write("broken/.hidden.txt", "?");
    let line = "run --input broken --model m --prompt {{file}} --output out.csv";
    project.run(line).exits(2).says("only tools can read `cut.docx`");
    project
        .run(&format!("{line} --tools --output broken/out.csv").replacen("--output out.csv", "", 1))
        .exits(2)
        .says("outside it");
    project.run(&format!("{line} --tools")).exits(0).says("1 file: notes.hwp");
    assert_eq!(
        column(&project, "out.csv", "file"),
        ["cut.docx", "cut.pdf", "junk.xlsx", "locked.pdf", "mixed.pdf", "scanned.pdf"]
    );
    for (answer, words) in
        answers(&project).iter().zip(["damaged", "damaged", "Error", "password", "제습기 물통", "scan"])
    {
        assert!(answer.contains(words), "{answer}");
    }
    assert!(provider.calls().iter().all(|call| call.files.is_empty()));
}

#[test]
fn cells_refer_to_documents_only_where_that_is_safe() {
    let provider = one_round(|call| Reply::tool_call("inspect_excel_formulas", json!({"key": call.prompt})));
    let project = project(&provider, 0, "");
    add_documents(&project);
    project.write_job("tools: true");
    project.write(
        "in.csv",
        "text,remark\nmanuals\\부품.xlsx,fine\nmanuals/부품.xlsx,private.txt\nmanuals/부품.xlsx,good\n",
    );
    project.write("private.txt", "not for the model");
    project.run(RUN).exits(0).says("3 documents, 1 new");
    assert!(answers(&project).iter().all(|answer| answer.contains("=SUM(D2:D3)")));

    let outside = self::project(&provider, 0, "");
    project.write(".secret.txt", "hidden");
    for (cell, words) in [
        ("manuals/gone.pdf", "no such file"),
        (outside.path("in.csv").to_str().unwrap(), "outside the folders"),
        (".secret.txt", "hidden"),
    ] {
        project.write("in.csv", format!("text\nmanuals/부품.xlsx\n{cell}\n"));
        project.run(RUN).exits(2).says("row 2, column `text`").says(words);
    }
}

fn python_has_the_primary_dataset_and_nothing_else(back_end: BackEnd) {
    let provider = one_round(|call| {
        let codes = [
            "print(int(dataset['가격'].sum()), dataset['우편번호'][0], len(dataset))".to_owned(),
            "import os; 'LAB_SECRET' in os.environ".to_owned(),
            format!("open({:?}).read()", call.prompt),
        ];
        let arguments = codes.map(|code| json!({"code": code}).to_string());
        Reply::tool_calls(&arguments.each_ref().map(|arguments| ("run_python", arguments.as_str())))
    });
    let mut project =
        project(&provider, 0, &format!("[tools.run_python]\npython = {}", json!(rowcall_testkit::python())));
    project.set_env("LAB_SECRET", "1");
    let _servers = back_end.start(&mut project);
    project.write("in.csv", "우편번호,가격\n01234,1500\n06000,2500\n");
    let path = project.path("rowcall.toml");
    let end = project.json(&format!("run --input in.csv --model m --tools run_python --prompt {}", path.display()));
    let output = end["output"].as_str().unwrap();
    assert!(output.starts_with("4000 01234 2 | False | Error: ") && output.contains("PermissionError"), "{output}");
}

#[test]
fn without_a_sandbox_python_is_off_and_says_why() {
    let provider = Provider::echo();
    let project = project(&provider, 1, "[tools.run_python]\npython = \"./no/python\"");
    project.write_job("tools: [run_python]");
    project.run(RUN).exits(2).says("`run_python` is not set up").says("no/python");
    project.write_job("tools: true");
    project.run(RUN).exits(0).says("run_python is off: ");
    assert!(!provider.calls()[0].tools.contains(&"run_python".to_owned()));
}
