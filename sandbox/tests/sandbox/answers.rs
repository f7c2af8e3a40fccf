use rowcall_sandbox::Sandbox;

use crate::{answer, complaint, interpreter, settings};

const SHOP: &str = r#"["상품","price","지역"]
["사과","1200","서울"]
["배","","부산"]
["귤 🍊","300","서울"]
"#;

#[tokio::test]
async fn code_answers_as_in_a_notebook() {
    let python = interpreter(SHOP).await;
    for (code, expected) in [
        ("dataset['price'].sum()", "1500"),
        ("[dataset.price.max(), dataset.price.mean()]", "[1200, 750.0]"),
        ("합계 = dataset.groupby('지역').price.sum()\nresult = 합계.to_dict()", "{'부산': 0, '서울': 1500}"),
        ("dataset[dataset.price < 1000]['상품'].item()", "귤 🍊"),
        ("import sys\nprint('하나')\nprint('둘', file=sys.stderr)\n3", "하나\n둘\n3"),
        ("result = 5\nprint(result)", "5"),
        ("result = 5\nprint('done')", "done\n5"),
        ("x = 1", ""),
        ("", ""),
        ("print('early'); exit()\nprint('late')", "early"),
        ("len(dataset.merge(dataset, on='지역').sort_values('상품_x').drop_duplicates())", "5"),
        ("dataset.pivot_table(index='지역', values='price', aggfunc='count').price.tolist()", "[0, 2]"),
        ("dataset['상품'].str.split(' ').explode().str.len().tolist()", "[2, 1, 1, 1]"),
        ("dataset.to_csv('표.csv', index=False); pd.read_csv('표.csv').shape", "(3, 3)"),
        ("dataset.to_excel('a.xlsx', engine='openpyxl'); pd.read_excel('a.xlsx')['상품'][0]", "사과"),
        ("import tempfile\nwith tempfile.TemporaryFile() as f: print(f.write(b'abc'))", "3"),
        ("import os; open('a', 'w').close(); os.rename('a', 'b'); os.listdir()", "['b']"),
        ("int(np.linalg.inv(np.eye(600) / 2).sum())", "1200"),
        ("pd.Timestamp('2024-03-01', tz='UTC').tz_convert('Asia/Seoul')", "2024-03-01 09:00:00+09:00"),
        (
            "import datetime, zoneinfo\ndatetime.datetime(2024, 7, 1, tzinfo=zoneinfo.ZoneInfo('Europe/Berlin'))",
            "2024-07-01 00:00:00+02:00",
        ),
        (
            "import sqlite3, hashlib, statistics\ndb = sqlite3.connect(':memory:')\ndataset.to_sql('t', db)\n\
             db.execute('select sum(price) from t').fetchone()",
            "(1500,)",
        ),
        ("pd.Series([1234567890.5]).to_string(index=False)", "1234567890.5"),
    ] {
        assert_eq!(answer(&python, code).await, expected, "{code}");
    }
    let wide = answer(&python, "pd.DataFrame([['x' * 90] * 40], columns=[f'c{n}' for n in range(40)])").await;
    assert_eq!((wide.lines().count(), wide.matches('x').count()), (2, 3600));
}

#[tokio::test]
async fn a_column_is_numeric_only_if_nothing_is_lost() {
    let columns = [
        (r#""1","-2","0""#, "int64 [1, -2, 0]"),
        (r#""1.50","","2""#, "float64 [1.5, nan, 2.0]"),
        (r#""1e-05","2.5E+3",null"#, "float64 [1e-05, 2500.0, nan]"),
        (r#""9007199254740993","",null"#, "Int64 [9007199254740993, <NA>, <NA>]"),
        (r#"9007199254740993,"4",null"#, "Int64 [9007199254740993, 4, <NA>]"),
        (r#"9007199254740993,0.5,null"#, "object [9007199254740993, 0.5, None]"),
        (r#""9007199254740993","0.5","1""#, "str ['9007199254740993', '0.5', '1']"),
        (r#""9223372036854775808","1","2""#, "str ['9223372036854775808', '1', '2']"),
        (r#""0.12345678901234567890","1","2""#, "str ['0.12345678901234567890', '1', '2']"),
        (r#"0.12345678901234567890,1,2"#, "object [Decimal('0.12345678901234567890'), 1, 2]"),
        (r#""00123","1","2""#, "str ['00123', '1', '2']"),
        (r#""01012345678","","2""#, "str ['01012345678', '', '2']"),
        (r#""NA","1","2""#, "str ['NA', '1', '2']"),
        (r#""1,50","1","2""#, "str ['1,50', '1', '2']"),
        (r#""12E3","1","2""#, "str ['12E3', '1', '2']"),
        (r#""1e+999","1","2""#, "str ['1e+999', '1', '2']"),
        (r#""１２","1","2""#, "str ['１２', '1', '2']"),
        (r#""+82","1","2""#, "str ['+82', '1', '2']"),
        (r#""","","""#, "str ['', '', '']"),
        (r#"true,false,null"#, "boolean [True, False, <NA>]"),
        (r#"[1],{"a":2},"b""#, "object [[1], {'a': 2}, 'b']"),
    ];
    let cells = columns.map(|(cells, _)| {
        serde_json::from_str::<[Box<serde_json::value::RawValue>; 3]>(&format!("[{cells}]")).unwrap()
    });
    let mut lines = serde_json::to_string(&columns.map(|_| "")).unwrap();
    for row in 0..3 {
        lines += &format!("\n{}", serde_json::to_string(&cells.each_ref().map(|column| &column[row])).unwrap());
    }
    let python = interpreter(&lines).await;
    // Before pandas 3, text has the type `object`.
    let code = "for _, c in dataset.items(): print('str' if set(map(type, c)) == {str} else c.dtype, c.tolist())";
    let shown = answer(&python, code).await;
    assert_eq!(shown.lines().collect::<Vec<_>>(), columns.map(|(_, expected)| expected));
}

#[tokio::test]
async fn datasets_of_every_shape_load() {
    let sandbox = Sandbox::open(settings()).await.unwrap();
    let long = format!("[\"n\",\"글\"]\n{}", "[\"2\",\"가나다라마바사\"]\n".repeat(100_000));
    let huge = format!("[\"n\"]\n[{}]", "9".repeat(5000));
    for (lines, code, expected) in [
        (None, "type(dataset).__name__, dataset.shape", "('DataFrame', (0, 0))"),
        (Some(r#"["a","a",""]"#), "list(dataset), len(dataset)", "(['a', 'a', ''], 0)"),
        (Some(&huge), "str(dataset.n[0]) == '9' * 5000", "True"),
        (Some(&long), "dataset.n.sum(), dataset['글'].nunique()", "(200000, 1)"),
    ] {
        assert_eq!(answer(&sandbox.interpreter(lines.and_then(crate::dataset)), code).await, expected);
    }
}

#[tokio::test]
async fn an_error_comes_after_the_output_with_only_the_codes_own_lines() {
    let python = interpreter(SHOP).await;
    let text = complaint(&python, "print('먼저')\ndataset['가격']").await;
    assert!(text.starts_with("먼저\nTraceback") && text.ends_with("KeyError: '가격'"), "{text}");
    assert!(text.contains("line 2") && text.contains("dataset['가격']") && !text.contains(".py"), "{text}");
    for (code, expected) in [
        ("1 +", "SyntaxError"),
        ("input()", "EOFError"),
        ("def f(): f()\nf()", "RecursionError"),
        ("raise SystemExit('no')", "SystemExit: no"),
        ("import os; os._exit(7)", "exit status: 7"),
        ("import ctypes; ctypes.string_at(0)", "crashed with signal: 11"),
    ] {
        let text = complaint(&python, code).await;
        assert!(text.contains(expected), "{code}\n{text}");
    }
}
