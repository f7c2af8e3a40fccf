use super::*;

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

fn spec(prompt: &str) -> PromptSpec {
    PromptSpec { prompt: prompt.into(), model: "m".into(), ..PromptSpec::default() }
}

fn plan(spec: &PromptSpec, columns: &[&str]) -> Result<Plan, Invalid> {
    Draft::new(spec, Some(&strings(columns)))?.plan(&Model::default(), "TABLE {{a}}")
}

fn rendered(prompt: &str, columns: &[&str], cells: &[&str]) -> Option<String> {
    let plan = plan(&spec(prompt), columns).unwrap();
    let cells = job_cells(&plan, Row { cells: strings(cells), json_cells: vec![] })?;
    Some(template::render(plan.prompt.as_ref(), &cells))
}

#[test]
fn substitution_is_one_pass() {
    let text = rendered("{{b}} {{a}} {{b}} {{dataset}}", &["a", "b"], &["{{b}}", "{{a}}"]);
    assert_eq!(text.unwrap(), "{{a}} {{b}} {{a}} TABLE {{a}}");
}

#[test]
fn headers_match_as_people_save_them() {
    let decomposed = "\u{110b}\u{1175}\u{1105}\u{1173}\u{11b7}";
    let text =
        rendered("{{이름}} {{ Unit price }} {{review}}", &[decomposed, "Unit\nprice ", "REVIEW"], &["1", "2", "3"]);
    assert_eq!(text.unwrap(), "1 2 3");
    assert_eq!(rendered("{{a}}", &["A", "a"], &["upper", "lower"]).unwrap(), "lower");
    assert_eq!(rendered("{{dataset}}", &["dataset"], &["mnist"]).unwrap(), "mnist");
}

#[test]
fn a_row_is_skipped_only_if_every_named_cell_is_empty() {
    assert_eq!(rendered("{{a}}{{b}}", &["a", "b", "c"], &["", " ", "x"]), None);
    assert!(rendered("{{a}}{{b}}", &["a", "b", "c"], &["", "0", ""]).is_some());
    let plan = plan(&spec("{{a}}"), &["a"]).unwrap();
    assert_eq!(job_cells(&plan, Row { cells: strings(&["null"]), json_cells: vec![0] }), None);
    assert!(job_cells(&plan, Row { cells: strings(&["null"]), json_cells: vec![] }).is_some());
}

#[test]
fn faults_are_refused_with_their_cause() {
    for (spec, columns, expected) in [
        (spec("{{책이름}}"), &["id", "책 이름"][..], "Did you mean `책 이름`?"),
        (spec("{{a}}"), &["a", "b", " a"], "columns 1 and 3"),
        (spec("{a}"), &["a"], "nothing reads the input"),
        (spec("{{a}}"), &["a", "output_response_status"], "choose another output_column"),
        (spec(" "), &["a"], "empty"),
        (PromptSpec { answers: Some(0), ..spec("{{a}}") }, &["a"], "from 1 to 100"),
        (PromptSpec { max_output_tokens: Some(0), ..spec("{{a}}") }, &["a"], "at least 1"),
    ] {
        let error = plan(&spec, columns).unwrap_err();
        assert!(error.message.contains(expected), "{error}");
    }
    assert!(Draft::new(&spec("{{a}}"), None).is_err_and(|error| error.message.contains("there is no input")));
}

#[test]
fn the_default_output_limit_yields_to_a_lower_cap() {
    let model = Model { max_output_tokens: Some(200), ..Model::default() };
    let limit = |asked| {
        let spec = PromptSpec { max_output_tokens: asked, ..spec("hi") };
        Draft::new(&spec, None).unwrap().plan(&model, "").map(|plan| plan.max_output_tokens)
    };
    assert_eq!(limit(None), Ok(200));
    assert!(limit(Some(201)).unwrap_err().message.contains("at most 200"));
}

#[test]
fn a_large_dataset_for_every_row_needs_a_budget() {
    let (table, columns) = ("x".repeat(100_000), strings(&["a"]));
    let check = |prompt| Draft::new(&spec(prompt), Some(&columns)).unwrap().check_needs_no_budget(&table, 1_000);
    assert!(check("{{dataset}}").is_ok());
    assert!(check("{{a}} {{dataset}}").unwrap_err().message.contains("set a budget"));
}
