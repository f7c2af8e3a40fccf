//! Vector stores and RAG nodes, with a real embedding model and with a provider's.

use rowcall_testkit::{
    Cluster, Postgres, Project, Provider, Redis, check_books,
    outside::{Response, Server},
};
use serde_json::{Value, json};

use crate::{BackEnd, Servers, column, configure, example, project};

on_every_back_end!(documents_are_added_in_metered_parts_replaced_and_removed);

/// An embeddings endpoint whose vectors count three words. It answers in reverse order, as the contract allows.
pub fn embedder() -> Server {
    Server::start(|request| {
        assert_eq!(request.path(), "/v1/embeddings");
        let vector = |text: &Value| {
            ["apple", "pear", "plum"].map(|word| 0.01 + text.as_str().unwrap().matches(word).count() as f64)
        };
        let texts = request.json()["input"].as_array().unwrap().clone();
        let data =
            texts.iter().enumerate().rev().map(|(index, text)| json!({"index": index, "embedding": vector(text)}));
        Response::json(200, json!({"data": Value::from_iter(data), "usage": {"prompt_tokens": texts.len()}}))
    })
}

/// A project that also has the model `embedder`, on a Postgres that has pgvector.
pub fn with_vectors(
    back_end: BackEnd,
    provider: &Provider,
    rows: usize,
    settings: &str,
    embedder: &Server,
) -> (Project, Servers) {
    let mut project = project(provider, rows, settings);
    let provider = format!("[providers.vectors]\nkind = \"openai\"\nbase_url = \"{}/v1\"\n", embedder.url());
    configure(&project, &(provider + "[models.embedder]\nprovider = \"vectors\"\nname = \"counts\""));
    let servers = match back_end {
        BackEnd::Cluster => Servers::Cluster(Box::new(
            Cluster::on(Redis::start(), Postgres::start_with_pgvector()).with(&mut project, 2),
        )),
        _ => back_end.start(&mut project),
    };
    (project, servers)
}

fn documents_are_added_in_metered_parts_replaced_and_removed(back_end: BackEnd) {
    let (provider, embedder) = (Provider::echo(), embedder());
    let (project, _servers) = with_vectors(back_end, &provider, 0, "", &embedder);
    let best = |query: &str| {
        let search = project.run(&format!("vector-store search fruit {query} --limit 1 --json")).exits(0);
        assert!(!search.stderr.contains("Node "), "{}", search.stderr);
        search.json()["output"].clone()
    };
    std::fs::create_dir(project.path("docs")).unwrap();
    let filler =
        |number| format!("Paragraph {number} is about a pear. {}\n\n", "Nothing else is said here. ".repeat(10));
    project.write(
        "docs/long.md",
        (0..150).map(filler).collect::<String>() + "The last paragraph names a plum, a plum and a plum.",
    );
    project.write("docs/사과.txt", "An apple.");
    project.json("vector-store create fruit --model embedder");
    assert_eq!(best("apple"), json!({"score": 0.0, "documents": []}));

    let before = embedder.count();
    project.run("vector-store add fruit docs --budget 2").exits(3);
    let parts = project.json("vector-store add fruit docs --budget 20")["credits"].as_u64().unwrap() as usize;
    assert!(parts > 3 && embedder.count() - before == parts, "{parts} parts");
    assert_eq!(project.json("vector-store add fruit docs")["credits"], 0);
    let apple = best("apple");
    assert_eq!((&apple["documents"][0]["source"], &apple["score"]), (&json!("사과.txt"), &json!(100.0)));
    assert!(best("plum")["documents"][0]["text"].as_str().unwrap().contains("last paragraph"));

    project.write("docs/사과.txt", "Another apple.");
    assert_eq!(project.json("vector-store add fruit docs/사과.txt")["credits"], 1);
    assert_eq!(best("apple")["documents"][0]["text"], "Another apple.");
    project.json("vector-store remove fruit long.md");
    assert_eq!(
        project.json("vector-store list fruit")["documents"],
        json!([{"document": "사과.txt", "chunks": 1, "is_whole": true}])
    );
    assert_eq!(best("plum")["documents"][0]["source"], "사과.txt");
    project.json("vector-store delete fruit");
    project.run("vector-store search fruit apple").exits(2).says("there is no vector store `fruit`");
    check_books(&project);
}

#[test]
fn the_rag_example_finds_korean_manuals_from_korean_and_english_with_no_key() {
    let provider = Provider::echo();
    let project = project(&provider, 0, "");
    project.write("rag.yaml", example("rag.yaml"));
    project.json("vector-store create manuals");
    project.json(&format!("vector-store add manuals {}/examples/manuals", env!("CARGO_MANIFEST_DIR")));
    project.write("in.csv", "질문\n냉장실은 몇 도가 좋아요?\nHow often should I replace the HEPA filter?\n세탁기에서 물이 안 빠져요\nWho won the football match?\n");
    project.run("run rag.yaml --input in.csv --output out.csv").exits(0);
    assert_eq!(column(&project, "out.csv", "출처"), ["냉장고.md", "공기청정기.md", "세탁기.md", ""]);
    assert_eq!(provider.count(), 3);
    project.write("in.csv", example("questions.csv"));
    project.run("run rag.yaml --input in.csv --output out.csv").exits(0);
    assert_eq!(column(&project, "out.csv", "출처"), ["세탁기.md", "냉장고.md", "공기청정기.md", "세탁기.md"]);

    project.edit("rag.yaml", "RAG.score >= 25", "RAG.score >= 25 ? true : RAG.bonus > 10");
    project.run("run rag.yaml --set 질문=냉장실은_몇_도").exits(0);
    project.run("run rag.yaml --set 질문=football").exits(1).says("bonus");
}

#[test]
fn without_pgvector_only_vector_stores_are_refused() {
    let (provider, postgres) = (Provider::echo(), Postgres::start());
    // A role that may not create extensions, whether or not this Postgres has that one.
    postgres.query("CREATE ROLE plain LOGIN PASSWORD 'plain'; GRANT ALL ON SCHEMA public TO plain");
    let mut project = project(&provider, 2, "");
    let mut cluster = Cluster::on(Redis::start(), postgres);
    cluster.database_url = format!("postgres://plain:plain@{}", cluster.database_url.split_once('@').unwrap().1);
    let _cluster = cluster.with(&mut project, 1);
    project.run("vector-store create fruit").exits(2).says("vector");
    project.run(crate::RUN).exits(0);
}
