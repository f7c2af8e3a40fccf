//! `time_calls FOLDER < CALLS` makes each call of CALLS, a line such as `search_documents {"query": "filter"}`, on
//! the files of FOLDER. Results go to standard output and times to standard error.

use std::{env, error::Error, fs, io, path::PathBuf, sync::Arc, time::Instant};

use rowcall_documents::{Dataset, Fault, Parser, Port, Record, Shape, Source, call, parser_main};

struct Folder(Vec<PathBuf>);

impl Source for Folder {
    fn rows(&self, visit: &mut dyn FnMut(Record) -> Result<(), String>) -> Result<(), String> {
        self.0.iter().try_for_each(|path| {
            let cells = vec![path.file_name().unwrap_or_default().display().to_string()];
            visit(Record { cells, json_cells: Vec::new(), documents: vec![(0, path.display().to_string())] })
        })
    }

    fn file(&self, path: &str, to: &mut dyn io::Write) -> Result<(), String> {
        fs::read(path).and_then(|bytes| to.write_all(&bytes)).map_err(|error| error.to_string())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = env::args().nth(1).ok_or("usage: time_calls FOLDER < CALLS")?;
    if folder == "--parser" {
        parser_main();
    }
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    let shape = Shape { columns: vec!["file".into()], rows: paths.len() as u64, documents: paths.len() as u64 };
    let parser = Parser { program: env::current_exe()?, arguments: vec!["--parser".into()] };
    let dataset = Dataset::new(shape, Arc::new(Folder(paths)), parser);
    let mut times = Vec::new();
    for line in io::stdin().lines() {
        let line = line?;
        let (tool, arguments) = line.split_once(' ').ok_or("a call is a tool's name, a space and JSON")?;
        let ports = [Port { name: "files", is_primary: false, dataset: &dataset }];
        let start = Instant::now();
        let result = call(tool, &serde_json::from_str(arguments)?, &ports, 20_000);
        times.push(start.elapsed());
        match result {
            Ok(text) | Err(Fault::Tell(text)) => println!("{text}"),
            Err(Fault::Retry(cause)) => return Err(cause.into()),
        }
    }
    let first = *times.first().ok_or("no calls")?;
    times.sort();
    let share = |percent: usize| times[times.len() * percent / 100];
    eprintln!("{} calls: first {first:.1?}, median {:.2?}, 99th percentile {:.2?}", times.len(), share(50), share(99));
    Ok(())
}
