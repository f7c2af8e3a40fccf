use futures::future::join_all;
use rowcall_testkit::Postgres;
use rowcall_vectors::{Index, prepare};
use sqlx::{Connection, Executor};

use crate::{Database, assert_refused, connect, random_chunks};

#[tokio::test]
async fn many_prepare_at_once() {
    let postgres = Postgres::start_with_pgvector();
    let url = postgres.url();
    let mut connections = join_all((0..6).map(|_| connect(&url))).await;
    for outcome in join_all(connections.iter_mut().map(|db| prepare(db, false))).await {
        outcome.unwrap();
    }
    assert_eq!(postgres.query("SELECT count(*) FROM pg_extension WHERE extname = 'vector'"), "1");
}

#[tokio::test]
async fn a_plain_role_is_told_what_to_ask_for() {
    let postgres = Postgres::start_with_pgvector();
    postgres.query("CREATE ROLE plain LOGIN; GRANT CREATE ON SCHEMA public TO plain");
    let db = &mut connect(&postgres.url().replace("rowcall@", "plain@")).await;
    assert_refused(prepare(db, false).await, "have a superuser run `CREATE EXTENSION vector`");

    postgres.query("CREATE SCHEMA apart; GRANT USAGE ON SCHEMA apart TO plain; CREATE EXTENSION vector SCHEMA apart");
    assert_refused(prepare(db, false).await, "it is in the schema apart");

    db.execute("SET search_path = public, apart").await.unwrap();
    prepare(db, false).await.unwrap();
    let (index, chunks) = (Index { id: 1, is_sqlite: false }, random_chunks(1, 3, 4));
    index.put(db, 1, 0, &chunks).await.unwrap();
    assert_eq!(index.search(db, &chunks[1].1, 1).await.unwrap()[0].chunk, chunks[1].0);

    postgres.query("UPDATE pg_extension SET extversion = '0.7.4' WHERE extname = 'vector'");
    assert_refused(prepare(db, false).await, "0.8 or later, and this database has 0.7.4");
    postgres.query("UPDATE pg_extension SET extversion = '0.10.0' WHERE extname = 'vector'");
    prepare(db, false).await.unwrap();
}

/// The usual Postgres has pgvector on some machines, so the role is one that is refused there too.
#[tokio::test]
async fn without_pgvector_a_store_is_refused_and_can_still_be_dropped() {
    let postgres = Postgres::start();
    postgres.query("CREATE ROLE plain LOGIN");
    let db = &mut connect(&postgres.url().replace("rowcall@", "plain@")).await;
    let is_lacking = postgres.query("SELECT name FROM pg_available_extensions WHERE name = 'vector'").is_empty();
    assert_refused(
        prepare(db, false).await,
        if is_lacking { "this server lacks it: install" } else { "may not create" },
    );
    let index = Index { id: 1, is_sqlite: false };
    index.remove(db, 1).await.unwrap();
    index.drop(db).await.unwrap();
}

#[tokio::test]
async fn a_search_reads_the_index_and_leaves_no_setting_behind() {
    let database = Database::postgres();
    let (mut db, index) = (database.open().await, database.index(1));
    let chunks = random_chunks(1, 700, 16);
    index.put(&mut db, 1, 0, &chunks[..500]).await.unwrap();
    index.put(&mut db, 2, 0, &chunks[500..]).await.unwrap();
    index.remove(&mut db, 1).await.unwrap();

    let db = &mut *db.begin().await.unwrap();
    let scans = "SELECT pg_stat_get_xact_numscans('vector_index_1'::regclass),
        pg_stat_get_xact_numscans('vector_chunks_1'::regclass), current_setting('enable_seqscan')";
    let (of_index, of_table, _): (i64, i64, String) = sqlx::query_as(scans).fetch_one(&mut *db).await.unwrap();
    // From its sixth run, a prepared statement may get another plan.
    for (_, query) in &chunks[..10] {
        assert_eq!(index.search(db, query, 100).await.unwrap().len(), 100);
    }
    let after: (i64, i64, String) = sqlx::query_as(scans).fetch_one(db).await.unwrap();
    assert_eq!(after, (of_index + 10, of_table, "on".to_owned()));
}
