use rowcall_vectors::{Chunk, Hit, MAX_DIMENSIONS};
use sqlx::Connection;

use crate::{Database, assert_refused, chunk, random_chunks, texts};

macro_rules! on_both {
    ($($test:ident),* $(,)?) => {
        on_both!(sqlite: $($test),*);
        on_both!(postgres: $($test),*);
    };
    ($back_end:ident: $($test:ident),*) => {
        mod $back_end {
            $(#[tokio::test]
            async fn $test() {
                // The coordinator awaits these calls in tasks that move between threads.
                fn sendable<T: Send>(future: T) -> T {
                    future
                }
                sendable(super::$test(crate::Database::$back_end())).await;
            })*
        }
    };
}

on_both!(
    hits_are_exact_and_best_first,
    putting_again_replaces,
    stores_are_apart_and_can_be_dropped,
    a_search_is_full_after_removals,
    the_nearest_of_many_are_found,
    wide_vectors_work,
    bad_vectors_are_refused_and_store_nothing,
    the_callers_transaction_decides,
);

async fn hits_are_exact_and_best_first(database: Database) {
    let (db, index) = (&mut database.open().await, database.index(1));
    let odd = Chunk { page: 7, text: "배수\0필터'); --".to_owned() };
    index.put(db, i64::MAX, 0, &[chunk("opposite", &[-1.0, 0.0]), (odd.clone(), vec![3e30, 4e30])]).await.unwrap();
    index.put(db, 2, 0, &[chunk("same", &[1e-20, 1e-44]), chunk("between", &[1.0, 1.0])]).await.unwrap();
    index.put(db, 3, u32::MAX, &[chunk("across", &[0.0, 1.0])]).await.unwrap();

    let hits = index.search(db, &[2.0, 0.0], 100).await.unwrap();
    assert_eq!(texts(&hits), ["same", "between", &odd.text, "across", "opposite"]);
    assert_eq!(hits.iter().map(|hit| hit.score).collect::<Vec<_>>(), [100.0, 70.71, 60.0, 0.0, 0.0]);
    assert_eq!(hits[2], Hit { document: i64::MAX, chunk: odd, score: 60.0 });
    assert_eq!(index.search(db, &[2.0, 0.0], 2).await.unwrap(), hits[..2]);
    assert_eq!(index.search(db, &[2.0, 0.0], 0).await.unwrap(), []);
}

async fn putting_again_replaces(database: Database) {
    let (db, index) = (&mut database.open().await, database.index(1));
    let chunks = random_chunks(1, 50, 4);
    for first in [40, 0, 0, 20] {
        index.create(db, 4).await.unwrap();
        index.put(db, 1, first as u32, &chunks[first..50.min(first + 35)]).await.unwrap();
    }
    index.put(db, 1, 0, &[]).await.unwrap();
    index.put(db, 1, 49, &[chunk("new", &[1.0, 0.0, 0.0, 0.0])]).await.unwrap();
    let hits = index.search(db, &[1.0, 0.0, 0.0, 0.0], 100).await.unwrap();
    assert_eq!((texts(&hits)[0], hits[0].score), ("new", 100.0));
    let mut others: Vec<u32> = texts(&hits)[1..].iter().map(|text| text.parse().unwrap()).collect();
    others.sort_unstable();
    assert_eq!(others, Vec::from_iter(0..49));
}

async fn stores_are_apart_and_can_be_dropped(database: Database) {
    let (db, one, other) = (&mut database.open().await, database.index(1), database.index(-1));
    one.drop(db).await.unwrap();
    one.remove(db, 1).await.unwrap();
    assert_eq!(one.search(db, &[1.0], 5).await.unwrap(), []);

    other.put(db, 1, 0, &[chunk("other", &[1.0])]).await.unwrap();
    for vector in [&[1.0, 2.0][..], &[1.0, 2.0, 3.0]] {
        one.create(db, vector.len()).await.unwrap();
        assert_eq!(one.search(db, vector, 5).await.unwrap(), []);
        one.put(db, 1, 0, &[chunk("one", vector)]).await.unwrap();
        assert_eq!(texts(&one.search(&mut database.open().await, vector, 5).await.unwrap()), ["one"]);
        one.drop(db).await.unwrap();
    }
    assert_eq!(texts(&other.search(db, &[1.0], 5).await.unwrap()), ["other"]);

    other.drop(db).await.unwrap();
    let left = if one.is_sqlite {
        "SELECT count(*) FROM sqlite_master WHERE name LIKE 'vector%'"
    } else {
        "SELECT count(*) FROM pg_class WHERE relname LIKE 'vector%'"
    };
    assert_eq!(sqlx::query_scalar::<_, i64>(left).fetch_one(db).await.unwrap(), 0);
}

async fn a_search_is_full_after_removals(database: Database) {
    let (db, index) = (&mut database.open().await, database.index(1));
    let shifted = |seed, count, by: f32| {
        let mut chunks = random_chunks(seed, count, 8);
        chunks.iter_mut().for_each(|(_, vector)| vector[0] += by);
        chunks
    };
    let query = [1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    index.put(db, 1, 0, &shifted(1, 1000, 5.0)).await.unwrap();
    index.put(db, 2, 0, &shifted(2, 120, -5.0)).await.unwrap();
    let documents = |hits: Vec<Hit>| hits.iter().map(|hit| hit.document).collect::<Vec<_>>();
    assert_eq!(documents(index.search(db, &query, 100).await.unwrap()), [1; 100]);
    index.remove(db, 1).await.unwrap();
    assert_eq!(documents(index.search(db, &query, 100).await.unwrap()), [2; 100]);
    index.remove(db, 2).await.unwrap();
    index.put(db, 3, 0, &shifted(3, 3, 0.0)).await.unwrap();
    assert_eq!(documents(index.search(db, &query, 100).await.unwrap()), [3; 3]);
}

async fn the_nearest_of_many_are_found(database: Database) {
    let (db, index) = (&mut database.open().await, database.index(1));
    let mut chunks = random_chunks(1, 1000, 16);
    index.put(db, 1, 0, &chunks).await.unwrap();
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let mut right = 0;
    for (_, query) in random_chunks(2, 20, 16) {
        let likeness = |vector: &[f32]| dot(vector, &query) / dot(vector, vector).sqrt();
        chunks.sort_by(|a, b| likeness(&b.1).total_cmp(&likeness(&a.1)));
        let hits = index.search(db, &query, 10).await.unwrap();
        right += chunks[..10].iter().filter(|(chunk, _)| texts(&hits).contains(&chunk.text.as_str())).count();
    }
    assert!(right >= if index.is_sqlite { 200 } else { 190 }, "{right} of 200");
}

async fn wide_vectors_work(database: Database) {
    let db = &mut database.open().await;
    for dimensions in [3072, MAX_DIMENSIONS] {
        let (index, chunks) = (database.index(dimensions as i64), random_chunks(1, 20, dimensions));
        index.put(db, 1, 0, &chunks).await.unwrap();
        let hits = index.search(db, &chunks[17].1, 2).await.unwrap();
        assert_eq!((texts(&hits)[0], hits[0].score), ("17", 100.0));
        assert!(hits[1].score < 10.0, "{hits:?}");
    }
}

async fn bad_vectors_are_refused_and_store_nothing(database: Database) {
    let (mut db, index) = (database.open().await, database.index(1));
    let db = &mut *db.begin().await.unwrap();
    assert_refused(index.create(db, 0).await, "takes 1 to 4000");
    assert_refused(index.create(db, MAX_DIMENSIONS + 1).await, "has 4001 dimensions");
    index.create(db, 2).await.unwrap();
    assert_refused(index.create(db, 3).await, "has 3 dimensions, and those in the vector store have 2");
    assert_refused(index.search(db, &[1.0, 0.0], 101).await, "at most 100");
    for (bad, cause) in [
        (&[1.0, 2.0, 3.0][..], "3 dimensions"),
        (&[], "0 dimensions"),
        (&[0.0, -0.0], "all zeros"),
        (&[1.0, f32::NAN], "NaN"),
        (&[1.0, f32::INFINITY], "infinite"),
    ] {
        assert_refused(index.put(db, 1, 0, &[chunk("bad", bad)]).await, cause);
        assert_refused(index.put(db, 1, 0, &[chunk("good", &[1.0, 0.0]), chunk("bad", bad)]).await, cause);
        assert_refused(index.search(db, bad, 1).await, cause);
    }
    assert_eq!(index.search(db, &[1.0, 0.0], 5).await.unwrap(), []);
}

async fn the_callers_transaction_decides(database: Database) {
    let (mut db, index) = (database.open().await, database.index(1));
    let mut undone = db.begin().await.unwrap();
    index.put(&mut undone, 1, 0, &[chunk("undone", &[1.0])]).await.unwrap();
    undone.rollback().await.unwrap();

    let mut kept = db.begin().await.unwrap();
    index.put(&mut kept, 1, 0, &[chunk("kept", &[1.0, 0.0])]).await.unwrap();
    assert_eq!(texts(&index.search(&mut kept, &[1.0, 0.0], 5).await.unwrap()), ["kept"]);
    kept.commit().await.unwrap();

    let mut undone = db.begin().await.unwrap();
    index.remove(&mut undone, 1).await.unwrap();
    index.put(&mut undone, 2, 0, &random_chunks(1, 200, 2)).await.unwrap();
    index.drop(&mut undone).await.unwrap();
    undone.rollback().await.unwrap();
    assert_eq!(texts(&index.search(&mut db, &[1.0, 0.0], 5).await.unwrap()), ["kept"]);

    let mut dropping = db.begin().await.unwrap();
    index.put(&mut dropping, 2, 0, &random_chunks(1, 2, 2)).await.unwrap();
    index.drop(&mut dropping).await.unwrap();
    dropping.commit().await.unwrap();
    assert_eq!(index.search(&mut db, &[1.0], 5).await.unwrap(), []);
}
