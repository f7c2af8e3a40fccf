//! Measures the figures in docs/python.md. The argument is a Python with pandas.

use std::error::Error;
use std::io::{BufWriter, Write};
use std::time::{Duration, Instant};

use rowcall_sandbox::{DEFAULT_MEMORY_BYTES, Sandbox, Settings};

const CALLS: usize = 200;

fn main() -> Result<(), Box<dyn Error>> {
    let argument = std::env::args().nth(1).ok_or("name a Python with pandas")?;
    if argument == "--launch" {
        rowcall_sandbox::launcher_main();
    }
    tokio::runtime::Runtime::new()?.block_on(measure(Settings {
        launcher: std::env::current_exe()?,
        launcher_arguments: vec!["--launch".into()],
        python: Some(argument.into()),
        memory_bytes: DEFAULT_MEMORY_BYTES,
    }))
}

async fn measure(settings: Settings) -> Result<(), Box<dyn Error>> {
    let start = Instant::now();
    let sandbox = Sandbox::open(settings).await?;
    println!("open: {:.1?}", start.elapsed());
    for rows in [1_000, 100_000, 1_000_000] {
        let (file, path) = tempfile::NamedTempFile::new()?.into_parts();
        let mut file = BufWriter::new(file);
        writeln!(file, r#"["id","region","price","review"]"#)?;
        for row in 0..rows {
            writeln!(file, r#"["{row}","지역 {}","{}.5","{row}번째 후기: 배송이 빨라요"]"#, row % 17, row % 999)?;
        }
        file.flush()?;
        println!("{rows} rows, {} kB", path.metadata()?.len() / 1000);
        let python = sandbox.interpreter(Some(path));
        let time = async |code| {
            let start = Instant::now();
            let outcome = python.run(code, Duration::from_secs(60), 10_000).await;
            outcome.map(|_| start.elapsed()).map_err(|fault| format!("{fault:?}"))
        };
        println!("  first call: {:.1?}", time("1").await?);
        for code in ["dataset.price.sum()", "dataset.groupby('region').price.mean()"] {
            let mut times = Vec::new();
            for _ in 0..CALLS {
                times.push(time(code).await?);
            }
            times.sort();
            println!("  {code}: median {:.1?}", times[CALLS / 2]);
        }
    }
    Ok(())
}
