use super::*;
use crate::job::cells as job_cells;

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

fn spec(prompt: &str) -> PromptSpec {
    PromptSpec { prompt: prompt.into(), model: "openai/m".into(), ..PromptSpec::default() }
}

fn plan(spec: &PromptSpec, columns: &[&str]) -> Result<Plan, Invalid> {
    Draft::new(spec, Some(&strings(columns)))?.plan(&Config::default(), "default", "TABLE {{a}}")
}

fn rendered(prompt: &str, columns: &[&str], cells: &[&str]) -> Option<String> {
    let plan = plan(&spec(prompt), columns).unwrap();
    let cells = job_cells(&plan, Row::of(strings(cells)))?;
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
    assert_eq!(job_cells(&plan, Row { json_cells: vec![0], ..Row::of(strings(&["null"])) }), None);
    assert!(job_cells(&plan, Row::of(strings(&["null"]))).is_some());
}

#[test]
fn faults_are_refused_with_their_cause() {
    let seeded = PromptSpec { sampling: Some(Sampling { seed: Some(1), ..Sampling::default() }), ..spec("{{a}}") };
    let with_files = PromptSpec { files: strings(&["a"]), ..spec("{{a}}") };
    for (spec, columns, expected) in [
        (spec("{{책이름}}"), &["id", "책 이름"][..], "Did you mean `책 이름`?"),
        (spec("{{a}}"), &["a", "b", " a"], "columns 1 and 3"),
        (spec("{a}"), &["a"], "nothing reads the input"),
        (spec("{{a}}"), &["a", "output_response_status"], "choose another output_column"),
        (spec(" "), &["a"], "empty"),
        (PromptSpec { answers: Some(0), ..spec("{{a}}") }, &["a"], "from 1 to 100"),
        (PromptSpec { max_output_tokens: Some(0), ..spec("{{a}}") }, &["a"], "at least 1"),
        (PromptSpec { fallback: strings(&["openai/m"]), ..spec("{{a}}") }, &["a"], "named twice"),
        (PromptSpec { fallback: strings(&["other"]), ..spec("{{a}}") }, &["a"], "no model `other`"),
        (PromptSpec { fallback: strings(&["anthropic/m"]), ..seeded.clone() }, &["a"], "no setting seed"),
        (PromptSpec { model: "local/m".into(), ..seeded }, &["a"], "no setting seed"),
        (PromptSpec { files: strings(&["b"]), ..spec("{{a}}") }, &["a", "b"], "does not name that column"),
        (PromptSpec { system: "{{a}}".into(), ..with_files.clone() }, &["a"], "only `prompt` can hold a file"),
        (PromptSpec { model: "deepseek/m".into(), ..with_files }, &["a"], "takes only text"),
        (
            PromptSpec { schema: r#"{"properties": {"b": {}}}"#.into(), ..spec("{{a}}") },
            &["a", "output_response.b"],
            "already has",
        ),
    ] {
        let error = plan(&spec, columns).unwrap_err();
        assert!(error.message.contains(expected), "{error}");
    }
    assert!(Draft::new(&spec("{{a}}"), None).is_err_and(|error| error.message.contains("there is no input")));
}

#[test]
fn the_default_output_limit_yields_to_a_lower_cap() {
    let config = Config::parse("[models.short]\nprovider = 'openai'\nname = 'x'\nmax_output_tokens = 200").unwrap();
    let limit = |asked| {
        let spec = PromptSpec { max_output_tokens: asked, fallback: strings(&["short"]), ..spec("hi") };
        Draft::new(&spec, None).unwrap().plan(&config, "default", "").map(|plan| plan.max_output_tokens)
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
