use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use futures::future::join_all;
use rowcall_mcp::{Fault, Server, Transport};
use rowcall_testkit::{Process, eventually, mcp};
use serde_json::{Value, json};

use crate::{call, command, read, text, until};

/// Runs `script` in `folder`, with `server` as its arguments.
fn shell(folder: &Path, script: &str, server: Vec<String>) -> Server {
    let command = ["sh", "-c", script, "sh"].map(String::from).into_iter().chain(server).collect();
    let env = BTreeMap::from([("TOKEN".into(), "secret-token".into())]);
    Server::new("own", Transport::Command { command, env, folder: folder.into() })
}

/// A launcher like npx, but with a child that ignores both its input and SIGTERM, and a parent that outstays its input.
const STUBBORN: &str = r#"trap '' TERM; sleep 100 & echo $$ $! > ids; "$@"; sleep 100"#;

/// A column of `ps`, or nothing for a process that is gone.
fn ps(column: &str, id: &str) -> String {
    let output = Command::new("ps").args(["-o", &format!("{column}="), "-p", id]).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

fn running(folder: &Path) -> usize {
    let states = read(&folder.join("ids")).split_whitespace().map(|id| ps("stat", id)).collect::<Vec<_>>();
    states.iter().filter(|state| !state.is_empty() && !state.starts_with('Z')).count()
}

#[tokio::test]
async fn a_call_that_kills_the_server_is_unsure_and_the_server_starts_again_once() {
    let folder = tempfile::tempdir().unwrap();
    // The sleeper holds the server's pipes open after its end.
    let server = shell(folder.path(), r#"echo started >> starts; sleep 200 & exec "$@""#, mcp::notes());
    let fault = call(&server, "append_and_exit", json!({"path": "notes", "line": "once"})).await;
    let Err(Fault::Unsure(reason)) = fault else { panic!("{fault:?}") };
    assert!(reason.contains("exit status: 3") && reason.ends_with("leaving on purpose"), "{reason}");

    let answers = join_all((0..200).map(|_| text(&server, "about", json!({})))).await;
    assert_eq!(answers.into_iter().collect::<BTreeSet<_>>().len(), 1);
    assert_eq!(read(&folder.path().join("notes")), "once\n");
    // A start that takes over ten seconds is made twice.
    assert!((2..=4).contains(&read(&folder.path().join("starts")).lines().count()));
}

#[tokio::test]
async fn a_server_that_died_while_idle_is_started_again_unnoticed() {
    let folder = tempfile::tempdir().unwrap();
    let server = shell(folder.path(), r#"echo $$ > ids; exec "$@""#, mcp::everything());
    server.connect().await.unwrap();
    let id = read(&folder.path().join("ids")).trim().to_owned();
    assert!(Command::new("sh").args(["-c", &format!("kill -9 {id}")]).status().unwrap().success());
    until("the server is reaped", move || ps("stat", &id).is_empty()).await;
    assert_eq!(text(&server, "echo", json!({"message": "again"})).await, "Echo: again");
}

#[tokio::test]
async fn a_command_that_cannot_start_blocks_and_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"echo started >> starts; seq 100000 >&2; echo "$TOKEN is no good" >&2; exit 7"#;
    let server = shell(folder.path(), script, Vec::new());
    for fault in join_all((0..100).map(|_| call(&server, "any", json!({})))).await {
        let Err(Fault::Blocked(reason)) = fault else { panic!("{fault:?}") };
        assert!(reason.contains("exit status: 7") && reason.ends_with("100000\n[hidden] is no good"), "{reason}");
    }
    assert_eq!(read(&folder.path().join("starts")).lines().count(), 2, "once for each way to begin");

    let absent = command(vec!["no-such-program".into()]).tools().await.unwrap_err();
    assert!(
        absent.starts_with("the MCP server own: the command cannot be started: no-such-program: No such"),
        "{absent}"
    );
    assert!(command(Vec::new()).tools().await.unwrap_err().ends_with("the command is empty"));
    let nowhere = shell(&folder.path().join("nowhere"), "", Vec::new()).tools().await.unwrap_err();
    assert!(nowhere.contains("nowhere"), "{nowhere}");
}

#[tokio::test]
async fn a_start_goes_on_when_its_caller_gives_up() {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"echo started >> starts; until [ -e go ]; do sleep 0.1; done; exec "$@""#;
    let (server, starts) = (shell(folder.path(), script, mcp::everything()), folder.path().join("starts"));
    tokio::select! {
        ended = server.connect() => panic!("{ended:?}"),
        () = until("the command starts", move || !read(&starts).is_empty()) => {}
    }
    fs::write(folder.path().join("go"), "").unwrap();
    server.connect().await.unwrap();
    assert_eq!(read(&folder.path().join("starts")), "started\n");
}

#[tokio::test]
async fn a_slow_first_start_does_not_change_the_era() {
    let folder = tempfile::tempdir().unwrap();
    // Like uvx, which downloads the first time: the server starts only when the client has sent both openings.
    let script = r#"[ -e cached ] && exec "$@"; touch cached; read -r a; read -r b
        { printf '%s\n' "$a" "$b"; cat; } | "$@""#;
    assert!(text(&shell(folder.path(), script, mcp::notes()), "about", json!({})).await.contains("2026-07-28"));
}

#[tokio::test]
async fn close_and_drop_end_all_that_the_command_started() {
    for closes in [true, false] {
        let folder = tempfile::tempdir().unwrap();
        let server = shell(folder.path(), STUBBORN, mcp::everything());
        server.connect().await.unwrap();
        assert_eq!(running(folder.path()), 2);
        if closes {
            server.close().await;
            assert_eq!(running(folder.path()), 0);
        }
        drop(server);
        until("the command's processes end", move || running(folder.path()) == 0).await;
    }
}

/// Runs itself a second time, as the process that has secrets and is killed.
#[tokio::test]
async fn a_command_gets_no_secrets_and_does_not_outlive_a_killed_parent() {
    if let Some(folder) = env::var_os("ROWCALL_PARENT_FOLDER") {
        let server = shell(folder.as_ref(), STUBBORN, mcp::everything());
        fs::write(Path::new(&folder).join("env"), text(&server, "get-env", json!({})).await).unwrap();
        return std::future::pending().await;
    }
    let folder = tempfile::tempdir().unwrap();
    let mut parent = Command::new(env::current_exe().unwrap());
    parent.arg("a_command_gets_no_secrets").env("ROWCALL_PARENT_FOLDER", folder.path());
    parent.envs([("OPENAI_API_KEY", "k"), ("UV_PUBLISH_TOKEN", "k"), ("npm_config_cache", "/c"), ("TZ", "Asia/Seoul")]);
    let parent = Process::spawn(&mut parent);
    parent.wait_until("the server tells its environment", || read(&folder.path().join("env")).ends_with('}'));
    let env: Value = serde_json::from_str(&read(&folder.path().join("env"))).unwrap();
    assert_eq!(["TOKEN", "npm_config_cache", "TZ"].map(|name| &env[name]), ["secret-token", "/c", "Asia/Seoul"]);
    assert_eq!(["OPENAI_API_KEY", "UV_PUBLISH_TOKEN", "ROWCALL_PARENT_FOLDER"].map(|name| env.get(name)), [None; 3]);

    // Ctrl-C goes to the terminal's process group.
    let ids = read(&folder.path().join("ids"));
    assert_ne!(ps("pgid", ids.split(' ').next().unwrap()), ps("pgid", &parent.id().to_string()));
    assert_eq!(running(folder.path()), 2);
    parent.kill();
    eventually("the command's processes end", || running(folder.path()) == 0);
}
