use rowcall_testkit::{File, Provider, Reply};
use serde_json::{Value, json};

use crate::client::{ANTHROPIC, BEARER, ask, ask_anthropic, chat, post};

#[test]
fn one_script_is_put_into_each_wires_words() {
    let provider = Provider::start(|call| match call.prompt.as_str() {
        "refuse" => Reply::refusal("No."),
        _ => Reply::text("").reasoning("Hm.").cut_off().usage(10, 4, 5),
    });
    let port = provider.port();
    let responses = |prompt| post(port, "/v1/responses", &[BEARER], &json!({"model": "m", "input": prompt})).body;
    let messages = |prompt| post(port, "/v1/messages", ANTHROPIC, &ask_anthropic(prompt)).body;
    assert_eq!(chat(port, &ask("refuse")).body["choices"][0]["message"]["refusal"], "No.");
    assert_eq!(responses("refuse")["output"][0]["content"][0]["refusal"], "No.");
    assert_eq!(messages("refuse")["stop_reason"], "refusal");
    let (responses, messages) = (responses("think"), messages("think"));
    assert_eq!(responses["incomplete_details"]["reason"], "max_output_tokens");
    assert_eq!(messages["stop_reason"], "max_tokens");
    assert_eq!([&responses, &messages].map(|body| &body["usage"]["input_tokens"]), [10, 6]);
}

#[test]
fn a_call_reads_the_same_on_every_wire() {
    const LINK: &str = "https://example.invalid/a.png";
    const PDF: &str = "data:application/pdf;base64,JVBERg==";
    let turns = |kind: &str, link: Value, pdf: Value| {
        json!([
            {"role": "user", "content": [{"type": kind, "text": "a"}, link, pdf, {"type": kind, "text": "b"}]},
            {"role": "assistant", "content": "wrong"},
            {"role": "user", "content": "again"},
        ])
    };
    let chat_turns = turns(
        "text",
        json!({"type": "image_url", "image_url": {"url": LINK}}),
        json!({"type": "file", "file": {"filename": "a.pdf", "file_data": PDF}}),
    );
    let input = turns(
        "input_text",
        json!({"type": "input_image", "image_url": LINK}),
        json!({"type": "input_file", "filename": "a.pdf", "file_data": PDF}),
    );
    let messages = turns(
        "text",
        json!({"type": "image", "source": {"type": "url", "url": LINK}}),
        json!({"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": "JVBERg=="}}),
    );
    let provider = Provider::echo();
    let port = provider.port();
    chat(port, &json!({"model": "m", "messages": chat_turns}));
    post(port, "/v1/responses", &[], &json!({"model": "m", "input": input}));
    post(port, "/v1/messages", ANTHROPIC, &json!({"model": "m", "max_tokens": 9, "messages": messages}));
    assert_eq!(provider.answered(), 3);
    for call in provider.calls() {
        let turns: Vec<_> = call.turns.iter().map(|turn| format!("{}: {}", turn.role, turn.text)).collect();
        assert_eq!(turns, ["user: ab", "assistant: wrong", "user: again"]);
        assert_eq!((call.prompt.as_str(), call.file_urls), ("ab", vec![LINK.to_owned()]));
        assert_eq!(call.files, [File { media_type: "application/pdf".into(), bytes: b"%PDF".into() }]);
    }
    assert_eq!(chat(port, &json!({"model": "m", "messages": input})).status, 400);
}
