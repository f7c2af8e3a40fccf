use rowcall_testkit::Gate;
use rowcall_testkit::outside::{Monday, Response};

use super::*;

const BOARD: &str = Monday::BOARD;

async fn write(monday: &Monday, tool: &str, key: &str, arguments: Value) -> Outcome {
    built_in(tool, &monday.env()).call(&Call { arguments: &arguments, key, max_bytes: 2000 }).await
}

fn names(page: &Value, field: &str) -> Vec<String> {
    page[field].as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn an_item_is_created_changed_and_read() {
    let monday = Monday::start();
    let name = "\") { id } delete_board(board_id: $board";
    let values = json!({"text": "줄\n\"바꿈\"", "status": {"label": "Done"}, "numbers": "12"});
    let arguments = json!({"board_id": BOARD, "item_name": name, "group_id": "later", "column_values": values});
    let created = parsed(write(&monday, "monday_create_item", "k1", arguments).await);
    let id = &created["created"]["id"];
    assert_eq!(monday.items()[0].name, name);

    let values = json!({"name": "새 이름", "numbers": null, "status": {"label": "보류"}});
    let mut arguments = json!({"board_id": 1001, "item_id": id, "column_values": values});
    let refused = write(&monday, "monday_update_item", "k2", arguments.clone()).await;
    assert_fault!(refused, Tell, "ColumnValueException in the column status");
    arguments["create_labels_if_missing"] = true.into();
    write(&monday, "monday_update_item", "k3", arguments).await.unwrap();

    let board = parsed(call(&built_in("monday_read_board", &monday.env()), json!({"board_id": BOARD})).await);
    let values = json!({"text": "줄\n\"바꿈\"", "status": "보류"});
    assert_eq!(board["items"], json!([{"id": id, "name": "새 이름", "group": "later", "values": values}]));
    let labels = ["Working on it", "Done", "Stuck", "보류"];
    assert_eq!(board["columns"][2], json!({"id": "status", "title": "상태", "type": "status", "labels": labels}));
    assert_eq!(board["next_cursor"], Value::Null);
}

#[tokio::test]
async fn a_repeat_of_an_abandoned_write_makes_no_second_item() {
    let (monday, gate) = (Monday::start(), Gate::new());
    monday.hold_replies(&gate);
    let create =
        async |key| write(&monday, "monday_create_item", key, json!({"board_id": BOARD, "item_name": "하나"})).await;
    tokio::select! {
        outcome = create("k") => panic!("the reply was not held: {outcome:?}"),
        duplicate = async {
            while monday.items().is_empty() {
                tokio::task::yield_now().await;
            }
            create("k").await
        } => assert_fault!(duplicate, Unsure, "HTTP 409"),
    }
    // The stand-in answers 409 until it has seen the first client leave.
    let replayed = async {
        loop {
            if let Ok(output) = create("k").await {
                break output.text;
            }
        }
    };
    let replayed = tokio::time::timeout(Duration::from_secs(60), replayed).await.unwrap();
    assert!(replayed.contains(&monday.items()[0].id));
    assert_eq!((monday.items().len(), monday.replays()), (1, 1));
    gate.open();
    create("other").await.unwrap();
    assert_eq!(monday.items().len(), 2);
}

#[tokio::test]
async fn a_boards_pages_lose_no_item_at_any_size() {
    let monday = Monday::start();
    let expected: Vec<_> = (0..60).map(|n| format!("항목 {n}")).collect();
    for (n, name) in expected.iter().enumerate() {
        monday.add_item(BOARD, name, &[("text", &"글".repeat(if n % 29 == 0 { 900 } else { n }))]);
    }
    let tool = built_in("monday_read_board", &monday.env());
    for max_bytes in [450, 700, 2500, 100_000] {
        let (mut cursor, mut read) = (json!(""), Vec::new());
        while !cursor.is_null() {
            let page = parsed(call_within(&tool, json!({"board_id": BOARD, "cursor": cursor}), max_bytes).await);
            read.extend(names(&page, "items"));
            cursor = page["next_cursor"].clone();
        }
        assert_eq!(read, expected, "within {max_bytes} bytes");
    }
}

#[tokio::test]
async fn deleting_an_item_between_pages_skips_no_other() {
    let monday = Monday::start();
    let ids: Vec<_> = (0..20).map(|n| monday.add_item(BOARD, &n.to_string(), &[])).collect();
    let tool = built_in("monday_read_board", &monday.env());
    let first = parsed(call_within(&tool, json!({"board_id": BOARD}), 800).await);
    monday.delete_item(&ids[0]);
    let second = parsed(call(&tool, json!({"board_id": BOARD, "cursor": first["next_cursor"]})).await);
    assert!(names(&first, "items").len() > 1 && second["columns"].is_null());
    let read = [names(&first, "items"), names(&second, "items")].concat();
    assert_eq!(read, (0..20).map(|n| n.to_string()).collect::<Vec<_>>());
}

#[tokio::test]
async fn the_list_of_boards_loses_none() {
    let monday = Monday::start();
    let expected: Vec<_> = (1..200).map(|n| format!("보드 {n}")).collect();
    for name in &expected {
        monday.add_board(name);
    }
    let tool = built_in("monday_list_boards", &monday.env());
    let (mut offset, mut read) = (json!(0), Vec::new());
    while !offset.is_null() {
        let page = parsed(call_within(&tool, json!({"offset": offset}), 1000).await);
        read.extend(names(&page, "boards"));
        offset = page["next_offset"].clone();
    }
    assert_eq!(read[1..], expected);
}

#[tokio::test]
async fn errors_inside_a_200_are_classified() {
    let monday = Monday::start();
    let reader = built_in("monday_read_board", &monday.env());
    assert_fault!(call(&reader, json!({"board_id": "7"})).await, Tell, "there is no board 7");
    assert_fault!(call(&reader, json!({"board_id": BOARD, "cursor": "x"})).await, Tell, "not a next_cursor");
    assert_fault!(call(&reader, json!({"board_id": BOARD, "cursor": "25::old"})).await, Tell, "CursorException");
    let wrong = built_in("monday_list_boards", &with("MONDAY_API_TOKEN", "wrong", monday.env()));
    assert_fault!(call(&wrong, json!({})).await, Blocked, "HTTP 401");

    let create = async || write(&monday, "monday_create_item", "k", json!({"board_id": BOARD, "item_name": "n"})).await;
    let error = |details: Value| json!({"errors": [{"message": "no", "extensions": details}]});
    monday.reply_once(Response::json(200, error(json!({"code": "INTERNAL_SERVER_ERROR"}))));
    assert_fault!(create().await, Unsure, "INTERNAL_SERVER_ERROR");
    monday.reply_once(Response::json(403, error(json!({"code": "UserUnauthorizedException"}))));
    assert_fault!(create().await, Tell, "UserUnauthorizedException");
    monday
        .reply_once(Response::json(200, json!({"error_code": "InvalidBoardIdException", "error_message": "old form"})));
    assert_fault!(create().await, Tell, "InvalidBoardIdException: old form");
    monday.reply_once(Response::json(
        200,
        json!({"data": {"create_item": {"id": "5"}}, "errors": [{"message": "half"}]}),
    ));
    assert_eq!(
        parsed(create().await),
        json!({"created": {"id": "5"}, "warning": "monday.com answered HTTP 200: half"})
    );
    monday.per_second(0);
    assert_eq!(wait(create().await), Some(Duration::from_secs(1)));
    monday.quota(0);
    assert_fault!(create().await, Blocked, "DAILY_LIMIT_EXCEEDED");
    assert_eq!(monday.items(), []);
}
