use rowcall_services::File;
use rowcall_testkit::outside::{Images, Response};

use super::*;

#[tokio::test]
async fn a_document_keeps_its_bytes_under_a_safe_name() {
    let tool = built_in("save_document_tool", &[]);
    let long = "가".repeat(200);
    for (title, format, name) in [
        ("삼성전자 뉴스: 1/4 (요약)", "", "삼성전자 뉴스 1 4 (요약).md"),
        ("../../a\\b\0c", "txt", "a b c.txt"),
        ("sales.csv", "", "sales.csv"),
        ("run.sh", "html", "run.sh.html"),
        ("-rf .hidden\u{202e}", "md", "rf hidden.md"),
        ("..", "md", "document.md"),
        ("com1", "md", "_com1.md"),
        (&long, "md", &format!("{}.md", "가".repeat(40))),
    ] {
        let output = call(&tool, json!({"title": title, "content": " 본문\n", "format": format})).await.unwrap();
        assert_eq!(output.file, Some(File { name: name.into(), bytes: " 본문\n".into() }));
        assert!(output.text.contains(name));
    }
    assert_fault!(call(&tool, json!({"title": "t", "content": "{", "format": "json"})).await, Tell, "not JSON");
    assert_fault!(call(&tool, json!({"title": "t", "content": "x", "format": "exe"})).await, Tell, "must be one of");
    assert_fault!(call(&tool, json!({"title": "t", "content": " "})).await, Tell, "empty");
}

#[tokio::test]
async fn an_image_is_a_file() {
    let images = Images::start();
    let arguments = json!({"prompt": "고양이", "title": "고양이 그림", "size": "1024x1536"});
    let output = call(&built_in("generate_image", &images.env()), arguments).await.unwrap();
    assert_eq!(output.file, Some(File { name: "고양이 그림.png".into(), bytes: Images::png() }));
    assert_eq!(
        images.requests()[0].json(),
        json!({"model": "gpt-image-2.6-flare", "prompt": "고양이", "size": "1024x1536"})
    );
}

#[tokio::test]
async fn an_images_failures_are_classified() {
    let images = Images::start();
    let (tool, cat) = (built_in("generate_image", &images.env()), || json!({"prompt": "a cat"}));
    assert_fault!(call(&tool, json!({"prompt": "a forbidden cat"})).await, Tell, "moderation_blocked");
    let retired =
        set_up("generate_image", &Settings { model: Some("dall-e-3".into()), ..Settings::default() }, &images.env());
    assert_fault!(call(&retired.unwrap(), cat()).await, Blocked, "check the tool's model");
    let wrong = built_in("generate_image", &with("OPENAI_API_KEY", "sk-not-the-key", images.env()));
    assert_fault!(call(&wrong, cat()).await, Blocked, "no such key: [secret]");
    images.reply_once(Response::json(200, json!({"data": [{"b64_json": "bm8gaW1hZ2U="}]})));
    assert_fault!(call(&tool, cat()).await, Unsure, "unexpected body");
    images.per_second(0);
    assert_eq!(wait(call(&tool, cat()).await), Some(Duration::from_secs(1)));
    images.quota(0);
    assert_fault!(call(&tool, cat()).await, Blocked, "quota is spent");
}
