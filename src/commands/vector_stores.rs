//! `rowcall vector-store`.

use anyhow::Result;
use rowcall_proto::v1::*;
use serde_json::{Value, json};

use super::{manage::deleted, run};
use crate::{Exit, args, documents::Documents, input::Input, request::Request, session::Session, show};

fn object(store: VectorStore) -> Value {
    json!({"store": store.name, "model": store.model, "documents": store.documents, "chunks": store.chunks})
}

pub async fn vector_store(session: &mut Session, action: args::VectorStore, json: bool) -> Result<Exit> {
    let client = &session.client.clone();
    match action {
        args::VectorStore::Add { name, documents, budget, attend } => {
            let mut input = Input::documents(&documents)?;
            input.documents = Some(Documents::find(&mut input, None)?);
            crate::files::check_outputs(&attend, &[documents])?;
            let submit = SubmitRunRequest {
                vector_store: name,
                budget_microcredits: budget.map(|it| it.0),
                ..Default::default()
            };
            return run::submit(session, Request::of(submit, Some(input)), &attend, json).await;
        }
        args::VectorStore::Search { name, query, limit } => {
            let nodes = json!({
                "start": {"type": "start", "input": "chat"},
                "search": {"type": "rag", "store": name, "limit": limit},
                "end": {"type": "end", "output": {"score": "{{search.score}}", "documents": "{{search.documents}}"}},
            });
            let source = format!(
                "{:#}",
                json!({"name": "search", "nodes": nodes, "edges": ["start -> search", "search -> end"]})
            );
            let workflow = Some(WorkflowSpec {
                source,
                input: vec![InputValue { name: String::new(), text: query }],
                ..Default::default()
            });
            let request = Request::of(SubmitRunRequest { workflow, ..Default::default() }, None);
            return run::submit(session, request, &args::Attend { hides_steps: true, ..Default::default() }, json)
                .await;
        }
        args::VectorStore::Create { name, model } => {
            let request = CreateVectorStoreRequest { name, model: model.unwrap_or_default() };
            let store = client.ask(async || client.vector_stores().create_vector_store(request.clone()).await).await?;
            if json {
                show::line(object(store))
            } else {
                show::note(format!("Made the vector store {}, on {}", store.name, store.model))
            }
        }
        args::VectorStore::List { name: None } => {
            let all = client
                .ask(async || client.vector_stores().list_vector_stores(ListVectorStoresRequest {}).await)
                .await?
                .stores;
            show::list(
                json,
                "stores",
                &["store", "model", "documents", "chunks"],
                all.into_iter().map(object).collect(),
            );
        }
        args::VectorStore::List { name: Some(store) } => {
            let (mut request, mut all) = (ListVectorDocumentsRequest { store, after: String::new() }, Vec::new());
            loop {
                let page = client
                    .ask(async || client.vector_stores().list_vector_documents(request.clone()).await)
                    .await?
                    .documents;
                let Some(last) = page.last() else { break };
                request.after.clone_from(&last.name);
                all.extend(
                    page.into_iter()
                        .map(|it| json!({"document": it.name, "chunks": it.chunks, "is_whole": it.is_whole})),
                );
            }
            show::list(json, "documents", &["document", "chunks", "is_whole"], all);
        }
        args::VectorStore::Remove { name, document } => {
            let request = RemoveVectorDocumentRequest { store: name, name: document };
            client.ask(async || client.vector_stores().remove_vector_document(request.clone()).await).await?;
            deleted(json, &request.name);
        }
        args::VectorStore::Delete { name } => {
            let request = DeleteVectorStoreRequest { store: name };
            client.ask(async || client.vector_stores().delete_vector_store(request.clone()).await).await?;
            deleted(json, &request.store);
        }
    }
    Ok(Exit::Done)
}
