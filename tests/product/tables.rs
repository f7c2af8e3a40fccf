//! Tables of every format, through the command line and through the API, checked with independent readers.

use std::{fs::File, process::Stdio};

use prost::Message;
use rowcall_proto::v1::{
    TableFile, UploadDatasetRequest,
    upload_dataset_request::{End, Header, Part},
};
use rowcall_testkit::{ADMIN_KEY, Project, Provider, Reply};

use crate::{BackEnd, column, grpc::Caller, project, python};

fn add_workbook(project: &Project) {
    python(
        project,
        "import datetime, openpyxl
book = openpyxl.Workbook()
book.active.append(['other'])
sheet = book.create_sheet('주문')
for row in [['주문 내역'], [], ['금액', '날짜', '전화'], [123456.78, datetime.date(2027, 1, 2), '01012345678']]:
    sheet.append(row)
book.save('IN.XLSX')",
    );
}

/// Case 29.
#[test]
fn an_export_is_an_input_again() {
    let provider = Provider::echo();
    let project = project(&provider, 0, "");
    project.write("in.csv", "\u{feff}이름,나이\r\n민수,007\r\n");
    for extension in ["csv", "tsv", "xlsx", "jsonl", "parquet"] {
        project.run(&format!("run -i in.csv -m m -p {{{{이름}}}} -o first.{extension}")).exits(0);
        let line =
            format!("run -i first.{extension} -m m -p {{{{이름}}}}{{{{나이}}}} --output-column again -o second.csv");
        project.run(&line).exits(0);
        assert_eq!(
            project.table("second.csv")[1],
            ["민수", "007", "echo: 민수", "ok", "echo: 민수007", "ok"],
            "{extension}"
        );
    }
}

/// Case 30.
#[test]
fn a_workbooks_numbers_and_dates_reach_the_prompt_as_they_are_shown() {
    let provider = Provider::start(|_| Reply::text("=1+1"));
    let project = project(&provider, 0, "");
    add_workbook(&project);
    project
        .run("run -i IN.XLSX --sheet 주문 -m m -p {{금액}}|{{날짜}}|{{전화}} -o out.xlsx")
        .exits(0)
        .says("1 row; columns 금액");
    assert_eq!(provider.calls()[0].prompt, "123456.78|2027-01-02|01012345678");
    let read =
        "import openpyxl; print([(c.value, c.data_type) for c in openpyxl.load_workbook('out.xlsx').active[2]][2:4])";
    assert_eq!(python(&project, read), "[('01012345678', 's'), ('=1+1', 's')]");
    project.run("run -i IN.XLSX --sheet 없음 -m m -p {{금액}}").exits(2).says("주문");
}

#[test]
fn parquet_columns_keep_their_types() {
    let provider = Provider::echo();
    let (project, _servers) = BackEnd::Serve.project(&provider, 0, "");
    python(
        &project,
        "import datetime, decimal, pyarrow as pa, pyarrow.parquet as pq
pq.write_table(pa.table({'id': [9007199254740993, None], 'day': [datetime.date(2027, 1, 2)] * 2,
    'price': [decimal.Decimal('1.50')] * 2, 'small': pa.array([1, 2], pa.int32())}), 'in.parquet')",
    );
    project.run("run -i in.parquet -m m -p {{id}}|{{day}}|{{price}} -o out.parquet").exits(0);
    let same = "import pyarrow.parquet as pq
given, got = pq.read_table('in.parquet'), pq.read_table('out.parquet')
print(got.select(given.column_names).equals(given), got['output_response'][0])";
    assert_eq!(python(&project, same), "True echo: 9007199254740993|2027-01-02|1.50");
}

#[test]
fn standard_input_is_a_table_of_any_format() {
    let provider = Provider::echo();
    let project = project(&provider, 0, "");
    project.write("semicolons", "a;b\n1,50;x\n2,50;y\n");
    project.write("array", r#"[{"a": "1,50", "b": "x"}, {"a": "2,50", "b": "y"}]"#);
    for name in ["semicolons", "array"] {
        let mut command = project.command("run -i - -m m -p {{a}} -o out.csv");
        let ended = command.stdin(File::open(project.path(name)).unwrap()).stderr(Stdio::piped()).output().unwrap();
        assert!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
        assert_eq!(column(&project, "out.csv", "output_response"), ["echo: 1,50", "echo: 2,50"]);
    }
}

#[test]
fn an_answer_too_long_for_a_workbook_is_kept_for_another_format() {
    let provider = Provider::start(|_| Reply::text("가".repeat(40_000)));
    let project = project(&provider, 1, "");
    project.run("run job.yaml -o out.xlsx").exits(3).says("at most 32767").says("buys nothing");
    assert!(!project.path("out.xlsx").exists());
    project.run("run job.yaml -o out.csv").exits(0);
    assert_eq!((column(&project, "out.csv", "output_response")[0].chars().count(), provider.count()), (40_000, 1));
}

#[test]
fn a_cell_too_long_for_a_workbook_is_refused_before_any_call() {
    let provider = Provider::echo();
    let project = project(&provider, 1, "");
    project.write("long.csv", format!("text,memo\na,b\nc,{}\n", "가".repeat(40_000)));
    project.run("run job.yaml -i long.csv -o out.xlsx").exits(2).says("row 2").says("at most 32767");
    assert_eq!(provider.count(), 0);
}

#[test]
fn a_header_is_matched_without_unseen_marks_and_a_miss_says_what_was_read() {
    let provider = Provider::echo();
    let project = project(&provider, 1, "");
    project.write("marks.csv", "\u{feff}\u{feff}text\u{200b},,n\na,b,1\n");
    project.run("run job.yaml -i marks.csv -o out.csv").exits(0);
    assert_eq!(column(&project, "out.csv", "output_response"), ["echo: a"]);
    project.run("run job.yaml -i marks.csv -p {{zz}}").exits(2).says("Did you mean `n`?").says("--header-row");
}

#[test]
fn the_api_takes_a_file_as_it_was_saved() {
    let provider = Provider::echo();
    let (project, mut servers) = BackEnd::Serve.project(&provider, 0, "");
    let caller = Caller::new(servers.api(), ADMIN_KEY);
    let upload = |name: &str, sheet: &str, bytes: &[u8]| {
        let file = Some(TableFile { sheet: sheet.into(), ..TableFile::default() });
        let header = Part::Header(Header { name: name.into(), file, ..Header::default() });
        let data = bytes.chunks(1_000).map(|data| Part::Data(data.to_vec().into()));
        let parts = [header].into_iter().chain(data).chain([Part::End(End {})]);
        caller.upload(parts.map(|part| UploadDatasetRequest { part: Some(part) }.encode_to_vec()).collect())
    };
    add_workbook(&project);
    let dataset = upload("", "주문", &std::fs::read(project.path("IN.XLSX")).unwrap()).unwrap();
    assert_eq!((&dataset.columns[..], dataset.row_count), (&["금액", "날짜", "전화"].map(String::from)[..], 1));
    assert_eq!(project.json("dataset upload IN.XLSX --sheet 주문")["dataset"], dataset.id);
    let refusal = upload("a.csv", "", b"a,b\n1,2\n3,\"open\n4,5\n").unwrap_err();
    assert!(refusal.message().contains("a.csv") && refusal.message().contains("line 3"), "{refusal}");
}
