//! Keys, roles, and the walls between spaces. Every RPC in the service descriptor is tried.

use std::collections::BTreeSet;

use prost::Message;
use prost_types::FileDescriptorSet;
use rowcall_proto::v1::{change_balance_request::Change, *};
use rowcall_testkit::{ADMIN_KEY, Project, Provider, Server, eventually};
use tonic::Code;
use tonic_types::StatusExt;

use crate::{
    BackEnd, RUN, gated_echo,
    grpc::{Caller, numbered, submission},
    project,
    rag::{embedder, with_vectors},
};

on_servers!(no_rpc_reaches_into_another_space, each_rpc_needs_its_role);

/// What the space `victim` has.
struct Belongings {
    dataset: String,
    run: String,
    key: String,
}

/// The SHA-256 of `secret`, which is a file of the victim's.
const FILE: &str = "2bb80d537b1da3e38bd30361aa855686bde0eacd7162fef6a25fe97bf527a25b";

/// The name of its workflow, its preset, its custom tool and its vector store.
const SAVED: &str = "victims";
const FLOW: &str = "nodes: {a: {type: start, input: chat}, b: {type: end}}\nedges: [a -> b]";

fn preset(name: &str) -> Preset {
    Preset { name: name.into(), spec: Some(PromptSpec { model: "m".into(), ..Default::default() }) }
}

fn tool(name: &str) -> CustomTool {
    CustomTool {
        name: name.into(),
        description: "Finds.".into(),
        url: "https://example.com/".into(),
        ..Default::default()
    }
}

fn file() -> UploadFileRequest {
    UploadFileRequest { sha256: FILE.to_owned(), data: "secret".into() }
}

struct Rpc {
    method: &'static str,
    role: Role,
    requests: Vec<Vec<u8>>,
    /// Whether the request names something of the victim's.
    is_aimed: bool,
}

/// A request for each RPC, checked against the descriptor so that a new one cannot be left out.
fn every_rpc(of: &Belongings) -> Vec<Rpc> {
    fn rpc(method: &'static str, role: Role, is_aimed: bool, request: impl Message) -> Rpc {
        Rpc { method, role, is_aimed, requests: vec![request.encode_to_vec()] }
    }
    use Role::*;
    // Every request about one thing has its id as field 1, which is all that this message has.
    let id = |id: &str| GetRunRequest { run_id: id.to_owned() };
    let grant = ChangeBalanceRequest { change: Some(Change::GrantMicrocredits(1)), ..Default::default() };
    let all = vec![
        Rpc { method: "DatasetService/UploadDataset", role: Member, is_aimed: false, requests: numbered(3) },
        rpc("DatasetService/ListDatasets", Viewer, false, ()),
        rpc("DatasetService/ExportDataset", Viewer, true, id(&of.dataset)),
        rpc("WorkflowService/CheckWorkflow", Viewer, false, id(FLOW)),
        rpc("WorkflowService/ListNodeTypes", Viewer, false, ()),
        rpc("WorkflowService/SaveWorkflow", Member, false, id("new")),
        rpc("WorkflowService/PublishWorkflow", Member, true, id(SAVED)),
        rpc("WorkflowService/GetWorkflow", Viewer, true, id("victim/victims")),
        rpc("WorkflowService/ListWorkflows", Viewer, false, ()),
        rpc("WorkflowService/DeleteWorkflow", Member, true, id("victim/victims")),
        rpc("WorkflowService/SavePreset", Member, false, preset("new")),
        rpc("WorkflowService/ListPresets", Viewer, false, ()),
        rpc("WorkflowService/DeletePreset", Member, true, id(SAVED)),
        rpc("WorkflowService/SaveCustomTool", Member, false, tool("new")),
        rpc("WorkflowService/ListCustomTools", Member, false, ()),
        rpc("WorkflowService/DeleteCustomTool", Member, true, id(SAVED)),
        rpc("VectorStoreService/CreateVectorStore", Member, false, id("new")),
        rpc("VectorStoreService/ListVectorStores", Viewer, false, ()),
        rpc("VectorStoreService/ListVectorDocuments", Viewer, true, id(SAVED)),
        rpc(
            "VectorStoreService/RemoveVectorDocument",
            Member,
            true,
            RemoveVectorDocumentRequest { store: SAVED.into(), name: "a.txt".into() },
        ),
        rpc("VectorStoreService/DeleteVectorStore", Member, true, id(SAVED)),
        rpc("FileService/DownloadFile", Viewer, true, id(FILE)),
        rpc("FileService/FindMissingFiles", Member, false, id(FILE)),
        rpc("FileService/UploadFile", Member, false, file()),
        rpc("RunService/SubmitRun", Member, true, submission(&of.dataset, "")),
        rpc("RunService/EstimateRun", Member, true, submission(&of.dataset, "")),
        rpc("RunService/GetRun", Viewer, true, id(&of.run)),
        rpc("RunService/ListRuns", Viewer, false, ()),
        rpc("RunService/WatchRun", Viewer, true, id(&of.run)),
        rpc("RunService/StreamResults", Viewer, true, id(&of.run)),
        rpc("RunService/ExportRun", Viewer, true, id(&of.run)),
        rpc("RunService/DescribeRun", Viewer, true, id(&of.run)),
        rpc("RunService/ListRows", Viewer, true, id(&of.run)),
        rpc(
            "RunService/DownloadRun",
            Viewer,
            true,
            DownloadRunRequest { run_id: of.run.clone(), format: "csv".into(), exact: false },
        ),
        rpc("RunService/ExportSteps", Viewer, true, id(&of.run)),
        rpc("RunService/PauseRun", Member, true, id(&of.run)),
        rpc("RunService/ResumeRun", Member, true, id(&of.run)),
        rpc("RunService/CancelRun", Member, true, id(&of.run)),
        rpc("RunService/RetryRun", Member, true, id(&of.run)),
        rpc("RunService/DeleteRun", Member, true, id(&of.run)),
        rpc("DatasetService/DeleteDataset", Member, true, id(&of.dataset)),
        rpc("SpaceService/CreateSpace", Administrator, false, id("another")),
        rpc("SpaceService/GetCaller", Viewer, false, ()),
        rpc("SpaceService/GetFleet", Viewer, false, ()),
        rpc("SpaceService/ListSpaces", Viewer, false, ()),
        rpc("SpaceService/ChangeBalance", Administrator, false, grant),
        rpc("SpaceService/GetCredits", Viewer, false, ()),
        rpc("SpaceService/CreateKey", Owner, false, CreateKeyRequest { role: Viewer.into(), name: String::new() }),
        rpc("SpaceService/ListKeys", Owner, false, ()),
        rpc("SpaceService/RevokeKey", Owner, true, id(&of.key)),
        rpc("SpaceService/ListModels", Viewer, false, ()),
        rpc("SpaceService/ListTools", Viewer, false, ()),
    ];
    let files = FileDescriptorSet::decode(rowcall_proto::DESCRIPTOR).unwrap().file;
    let services = files.iter().flat_map(|file| &file.service);
    let described = services.flat_map(|of| of.method.iter().map(|method| format!("{}/{}", of.name(), method.name())));
    assert_eq!(all.iter().map(|rpc| rpc.method.to_owned()).collect::<BTreeSet<_>>(), described.collect());
    all
}

fn new_key(project: &Project, space: &str, role: &str) -> String {
    project.json(&format!("key create --space {space} --role {role}"))["secret"].as_str().unwrap().to_owned()
}

fn furnish_victim(project: &Project, server: &Server) -> Belongings {
    project.json("space create victim");
    project.json("credits grant 50 --space victim");
    let caller = Caller::new(server, &new_key(project, "victim", "member"));
    caller.ask::<UploadFileResponse>("FileService/UploadFile", file()).unwrap();
    caller.ask::<Preset>("WorkflowService/SavePreset", preset(SAVED)).unwrap();
    caller.ask::<CustomTool>("WorkflowService/SaveCustomTool", tool(SAVED)).unwrap();
    project.write("flow.yaml", FLOW);
    project.write("a.txt", "A line.");
    for line in [
        "workflow publish flow.yaml --name victims",
        "vector-store create victims --model embedder",
        "vector-store add victims a.txt",
    ] {
        project.json(&format!("{line} --space victim"));
    }
    let dataset = caller.upload(numbered(3)).unwrap().id;
    let run = caller
        .ask::<SubmitRunResponse>("RunService/SubmitRun", submission(&dataset, "shared"))
        .unwrap()
        .run
        .unwrap()
        .id;
    caller.ask::<Run>("RunService/WatchRun", WatchRunRequest { run_id: run.clone() }).unwrap();
    Belongings {
        dataset,
        run,
        key: project.json("key list --space victim")["keys"][0]["id"].as_str().unwrap().to_owned(),
    }
}

fn no_rpc_reaches_into_another_space(back_end: BackEnd) {
    let provider = Provider::echo();
    let private_model = "[models.victims]\nprovider = \"lab\"\nname = \"x\"\nspaces = [\"victim\"]";
    let embedder = embedder();
    let (project, mut servers) = with_vectors(back_end, &provider, 3, private_model, &embedder);
    let of = furnish_victim(&project, servers.api());
    let all_of_victim = || {
        ["runs", "dataset list", "key list", "credits", "workflow list", "preset list", "vector-store list"]
            .map(|line| project.json(&format!("{line} --space victim")))
    };
    let before = all_of_victim();
    project.json("space create other");
    let key = new_key(&project, "other", "owner");
    let [other, mut claimer, mut keyless] = [&key; 3].map(|key| Caller::new(servers.api(), key));
    claimer.metadata.push(("rowcall-space", "victim".into()));
    keyless.metadata.clear();
    let guesser = Caller::new(servers.api(), "rc_a_guess");

    for Rpc { method, role, requests, is_aimed } in every_rpc(&of) {
        let code = |caller: &Caller| caller.raw(method, requests.clone()).unwrap_err().code();
        assert_eq!([code(&keyless), code(&guesser)], [Code::Unauthenticated; 2], "{method}");
        assert_eq!(code(&claimer), Code::PermissionDenied, "{method}");
        if role == Role::Administrator {
            assert_eq!(code(&other), Code::PermissionDenied, "{method}");
        } else if is_aimed {
            assert_eq!(code(&other), Code::NotFound, "{method}");
        } else {
            let replies = String::from_utf8_lossy(&other.raw(method, requests).unwrap().concat()).into_owned();
            assert!(
                ![&of.dataset, &of.run, &of.key, "victim"].iter().any(|secret| replies.contains(secret)),
                "{method}"
            );
        }
    }

    // The same table, prompt and idempotency key neither reuse the victim's answers nor spend its balance.
    let request = submission(&other.upload(numbered(3)).unwrap().id, "shared");
    let run_id = other.ask::<SubmitRunResponse>("RunService/SubmitRun", request).unwrap().run.unwrap().id;
    let end: Run = other.ask("RunService/WatchRun", WatchRunRequest { run_id }).unwrap();
    assert_eq!((end.pause_cause(), end.succeeded, provider.count()), (PauseCause::Balance, 0, 3));
    assert_eq!(all_of_victim(), before);
    for model in ["victims", "openai/x"] {
        project.run(&format!("{RUN} --space other --model {model}")).exits(2).says("there is no model");
    }
}

fn each_rpc_needs_its_role(back_end: BackEnd) {
    let provider = Provider::echo();
    let embedder = embedder();
    let (project, mut servers) = with_vectors(back_end, &provider, 0, "", &embedder);
    let of = furnish_victim(&project, servers.api());
    let roles = [
        (Role::Viewer, "viewer"),
        (Role::Member, "member"),
        (Role::Owner, "owner"),
        (Role::Administrator, "administrator"),
    ];
    let callers = roles.map(|(role, name)| (role, Caller::new(servers.api(), &new_key(&project, "victim", name))));
    for rpc in every_rpc(&of) {
        for (role, caller) in callers.iter().filter(|(role, _)| *role <= rpc.role) {
            let code = caller.raw(rpc.method, rpc.requests.clone()).map_or_else(|status| status.code(), |_| Code::Ok);
            assert_eq!(
                code,
                if *role < rpc.role { Code::PermissionDenied } else { Code::Ok },
                "{} as {role:?}",
                rpc.method
            );
        }
    }

    let (_, owner) = &callers[2];
    let promotion = CreateKeyRequest { role: Role::Administrator.into(), name: String::new() };
    assert_eq!(
        owner.ask::<CreateKeyResponse>("SpaceService/CreateKey", promotion).unwrap_err().code(),
        Code::PermissionDenied
    );
    let keys = owner.ask::<ListKeysResponse>("SpaceService/ListKeys", ()).unwrap().keys;
    let key_id = keys.into_iter().find(|key| key.role() == Role::Administrator).unwrap().id;
    assert_eq!(
        owner.ask::<Key>("SpaceService/RevokeKey", RevokeKeyRequest { key_id }).unwrap_err().code(),
        Code::PermissionDenied
    );
}

#[test]
fn revoking_a_key_ends_its_streams() {
    let (provider, _never_opened) = gated_echo(0);
    let (project, mut servers) = BackEnd::Serve.project(&provider, 1, "");
    let run_id = project.json("run job.yaml --detach")["run"].as_str().unwrap().to_owned();
    let key = project.json("key create --role viewer");
    let viewer = Caller::new(servers.api(), key["secret"].as_str().unwrap());
    let mut stream = viewer.open("RunService/WatchRun", vec![WatchRunRequest { run_id }.encode_to_vec()]).unwrap();
    project.json(&format!("key revoke {}", key["id"].as_str().unwrap()));
    assert_eq!(viewer.ask::<ListRunsResponse>("RunService/ListRuns", ()).unwrap_err().code(), Code::Unauthenticated);
    eventually("the stream ends", || {
        viewer.next(&mut stream).is_err_and(|status| status.code() == Code::Unauthenticated)
    });
}

#[test]
fn a_key_that_calls_too_often_is_told_when_to_come_back_and_slows_no_other() {
    let provider = Provider::echo();
    let mut project = project(&provider, 0, "");
    project.edit("rowcall.toml", "[providers", "api_calls_per_second = 1\n[providers");
    let mut servers = BackEnd::Serve.start(&mut project);
    let eager = Caller::new(servers.api(), &new_key(&project, "default", "viewer"));
    let list = |caller: &Caller| caller.ask::<ListRunsResponse>("RunService/ListRuns", ());
    let refusal = (0..1_000).find_map(|_| list(&eager).err()).unwrap();
    assert!(refusal.code() == Code::ResourceExhausted && refusal.get_details_retry_info().is_some());
    assert!(list(&Caller::new(servers.api(), ADMIN_KEY)).is_ok());
}

#[test]
fn a_grant_that_is_sent_again_counts_once() {
    let provider = Provider::echo();
    let (_project, mut servers) = BackEnd::Serve.project(&provider, 0, "");
    let caller = Caller::new(servers.api(), ADMIN_KEY);
    let grant =
        ChangeBalanceRequest { change: Some(Change::GrantMicrocredits(7)), idempotency_key: "invoice 1".into() };
    for _ in 0..2 {
        assert_eq!(
            caller.ask::<Space>("SpaceService/ChangeBalance", grant.clone()).unwrap().balance_microcredits,
            Some(7)
        );
    }
}

#[test]
fn a_run_cannot_go_on_with_a_model_that_its_space_has_lost() {
    let provider = Provider::echo();
    let (project, mut servers) = BackEnd::Serve.project(&provider, 5, "spaces = [\"default\"]");
    project.run(&format!("{RUN} --budget 2")).exits(3);
    project.edit("rowcall.toml", "[\"default\"]", "[]");
    servers.api().restart(&project);
    project.run(&format!("resume {} --budget 5", project.last_run())).exits(3).says("may no longer use model `m`");
    assert_eq!(provider.count(), 2);
}
