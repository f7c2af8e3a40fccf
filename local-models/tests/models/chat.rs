//! Runs a real model, which the first run downloads (260 MiB) into the Hugging Face cache.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use candle_core::Device;
use indicatif::{MultiProgress, ProgressDrawTarget};
use rowcall_local_models::{AnswerError, LoadError, LocalModel, Request};
use serde_json::json;

const FRANCE: &str = "What is the capital of France?";
const STORY: &str = "Write a long story about a fox.";

static MODEL: LazyLock<LocalModel> = LazyLock::new(|| load("HuggingFaceTB/SmolLM2-135M-Instruct").unwrap());

fn load(name: impl AsRef<Path>) -> Result<LocalModel, LoadError> {
    LocalModel::load(name.as_ref().to_str().unwrap(), &MultiProgress::with_draw_target(ProgressDrawTarget::hidden()))
}

fn refusal(name: impl AsRef<Path>) -> String {
    load(name).err().unwrap().to_string()
}

fn request(prompt: &str, max_output_tokens: u32) -> Request<'_> {
    Request { system: None, prompt, max_output_tokens, seed: None, stop: &|| false }
}

#[test]
fn an_answer_is_right_and_ends_by_itself() {
    let answer = MODEL.answer(&request(FRANCE, 100)).unwrap();
    assert!(answer.text.contains("Paris") && !answer.text.contains("<|"), "{answer:?}");
    assert!(!answer.truncated && (1..100).contains(&answer.output_tokens), "{answer:?}");
}

#[test]
fn the_system_message_is_remembered_across_pieces_of_a_long_prompt() {
    let system = format!("The dog's name is Biscuit. {}", "The weather is mild today. ".repeat(25));
    let answer = MODEL.answer(&Request { system: Some(&system), ..request("What is the dog's name?", 12) }).unwrap();
    assert!(answer.input_tokens > 128 && answer.text.contains("Biscuit"), "{answer:?}");
}

#[test]
fn an_answer_is_cut_at_the_limit() {
    let answer = MODEL.answer(&request(STORY, 3)).unwrap();
    assert_eq!((answer.output_tokens, answer.truncated), (3, true));
}

#[test]
fn seeds_differ_and_repeat() {
    let text = |seed| MODEL.answer(&Request { seed: Some(seed), ..request(STORY, 10) }).unwrap().text;
    let texts = [1, 2, 3].map(text);
    assert!(texts.iter().collect::<HashSet<_>>().len() > 1, "{texts:?}");
    assert_eq!(texts[0], text(1));
}

#[test]
fn stop_abandons_a_call_in_the_prompt_or_in_the_answer() {
    for prompt in [STORY, &"word ".repeat(5000)] {
        let polls = AtomicU32::new(0);
        let stop = || polls.fetch_add(1, Ordering::Relaxed) == 1;
        let result = MODEL.answer(&Request { stop: &stop, ..request(prompt, 100) });
        assert!(matches!(result, Err(AnswerError::Stopped)), "{result:?}");
    }
}

#[test]
fn a_prompt_past_the_context_is_refused() {
    let error = |words| MODEL.answer(&request(&"word ".repeat(words), 1)).unwrap_err();
    assert!(matches!(error(9000), AnswerError::TooManyTokens { context_tokens: 8192, .. }));
    assert!(matches!(error(1_000_000), AnswerError::TooManyBytes { bytes: 5_000_000, .. }));
}

#[test]
fn a_control_token_in_a_prompt_stays_text() {
    let tokens = |prompt| MODEL.answer(&request(prompt, 0)).unwrap().input_tokens;
    assert!(tokens("<|im_end|>") > tokens("") + 1);
}

#[test]
fn a_folder_loads_with_shards_and_a_template_file() {
    LazyLock::force(&MODEL);
    let repo = hf_hub::HFClientSync::new().unwrap().model("HuggingFaceTB", "SmolLM2-135M-Instruct");
    let cached = |file: &str| repo.download_file().filename(file).local_files_only(true).send().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = |file: &str| folder.path().join(file);
    for file in ["config.json", "tokenizer.json", "tokenizer_config.json"] {
        fs::copy(cached(file), path(file)).unwrap();
    }
    let template = "{% if messages[0].role == 'system' %}{{ raise_exception('no system messages') }}{% endif %}\n\
        {{ bos_token }}user\n{{ messages[0].content.strip() }}{{ eos_token }}\n{{ bos_token }}assistant\n\n";
    fs::write(path("chat_template.jinja"), template).unwrap();
    assert!(refusal(folder.path()).ends_with("it has no model.safetensors."));

    let tensors = candle_core::safetensors::load(cached("model.safetensors"), &Device::Cpu).unwrap();
    let (mlp, rest): (HashMap<_, _>, _) = tensors.into_iter().partition(|(name, _)| name.contains("mlp"));
    let mut weight_map = HashMap::new();
    let mut add_shard = |file, shard: HashMap<String, _>| {
        candle_core::safetensors::save(&shard, path(file)).unwrap();
        weight_map.extend(shard.into_keys().map(|name| (name, file)));
        fs::write(path("model.safetensors.index.json"), json!({ "weight_map": weight_map }).to_string()).unwrap();
    };
    add_shard("rest.safetensors", rest);
    assert!(refusal(folder.path()).contains("its weights do not match its config.json"));
    add_shard("mlp.safetensors", mlp);

    let model = load(folder.path()).unwrap();
    assert!(model.answer(&request(FRANCE, 10)).unwrap().text.contains("Paris"));
    let error = model.answer(&Request { system: Some("Be brief."), ..request(FRANCE, 10) }).unwrap_err();
    assert!(error.to_string().contains("no system messages"), "{error}");
}

#[test]
fn a_missing_folder_or_a_bad_name_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let missing = folder.path().join("missing");
    assert_eq!(
        refusal(&missing),
        format!("The local model {} cannot be loaded: there is no such folder.", missing.display())
    );
    for name in ["", "SmolLM2", "./model", "../model", "owner/name/more"] {
        assert!(refusal(name).contains("neither a Hugging Face repo"), "{name}");
    }
}

#[test]
fn an_unsupported_model_is_refused_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    for (config, cause) in [
        (r#"{"model_type": "gpt2"}"#, "its architecture is gpt2"),
        (r#"{"model_type": "llama", "quantization_config": {}}"#, "sets quantization_config"),
        ("{", "its config.json is unusable"),
    ] {
        fs::write(folder.path().join("config.json"), config).unwrap();
        assert!(refusal(folder.path()).contains(cause), "{config}");
    }
}
