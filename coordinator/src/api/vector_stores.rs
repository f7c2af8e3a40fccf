//! `VectorStoreService`, the run that adds documents, and the store's side of adding and searching.

use rowcall_core::{Invalid, limits, targets, tools::tasks::Task};
use rowcall_proto::{
    internal::{AddChunks, Plan, Search, Tool},
    v1::{vector_store_service_server::VectorStoreService, *},
};
use rowcall_vectors::{Chunk, Index};
use serde_json::{Value, json};
use tonic::{Request, Response};

use super::{
    Api, Error, Reply, Result,
    flow_plan::outline,
    proposal::{Proposal, Scope},
    tools::port,
};
use crate::{
    ids,
    store::{
        Db, datasets, spaces,
        vector_stores::{self as stored, Stored},
    },
    workflows,
};

/// Each part of a document is a step, so that it is charged by itself and a large one goes on where it stopped.
const ADD_DOCUMENT: &str = r#"
nodes:
  start: {type: start, input: {form: {file: string}}}
  parts: {type: loop, exit_when: "add.result.is_whole", max_iterations: 20000}
  add: {type: tool, tool: add_document, arguments: {file: "{{start.file}}", part: "{{parts.iteration}}"}}
  end: {type: end, output: {chunks: "{{add.result.chunks}}", missing: "{{add.result.missing}}"}}
edges: [start -> parts, parts.body -> add, add -> parts.next, parts.exit -> end]
"#;

async fn find(db: &mut Db, space: &str, name: &str) -> Result<Stored> {
    let name = limits::saved_name("store", name)?;
    stored::find(db, space, &name).await?.ok_or(Error::NotFound("vector store", name))
}

async fn check_exists(db: &mut Db, store: i64) -> Result<()> {
    if stored::exists(db, store).await? {
        Ok(())
    } else {
        Err(Error::WrongState("the vector store has been deleted".to_owned()))
    }
}

impl Api {
    fn index(&self, id: i64) -> Index {
        Index { id, is_sqlite: self.shared.store.is_sqlite }
    }

    pub(super) async fn embedding_tool(&self, space: &str, name: &str, task: Task) -> Result<Tool> {
        let (store, config) = (find(&mut *self.shared.store.read().await?, space, name).await?, &self.shared.config);
        let embedder = targets::embedder(&store.model, config, space)?;
        if embedder.model_id != store.model_id {
            return Err(Error::WrongState(format!(
                "the store's vectors are those of `{}`, and the model `{}` is now `{}`: make a new store",
                store.model_id, store.model, embedder.model_id
            )));
        }
        Ok(task.embedding_tool(config, embedder, store.id))
    }

    pub(super) async fn propose_documents(
        &self,
        scope: &Scope,
        store: &str,
        dataset: Option<&datasets::Stored>,
        most_rows: i64,
    ) -> Result<Proposal> {
        let documents = dataset.filter(|stored| stored.dataset.document_count > 0);
        let documents = documents.ok_or_else(|| Invalid::new("dataset_id", "the dataset has no documents to add"))?;
        let tool = self.embedding_tool(&scope.home, store, Task::AddDocument).await?;
        let input =
            vec![InputValue { name: "file".to_owned(), text: format!("{{{{{}}}}}", documents.dataset.columns[0]) }];
        let spec = WorkflowSpec { source: ADD_DOCUMENT.to_owned(), input, ..WorkflowSpec::default() };
        let workflow = workflows::parse(ADD_DOCUMENT, "", "")?;
        let mut plan =
            Plan { ports: vec![port(String::new(), documents, true)], ..outline(&workflow, &spec, dataset)? };
        let add = Plan { tools: vec![tool], ports: plan.ports.clone(), token: plan.token.clone(), ..Plan::default() };
        let nodes = workflow.nodes().iter().map(|node| if node.name == "add" { add.clone() } else { Plan::default() });
        plan.flow.iter_mut().for_each(|flow| flow.nodes = nodes.clone().collect());
        Ok(Proposal {
            has_tools: true,
            ..Proposal::new(plan, format!("vector store {store}"), scope, dataset, most_rows)
        })
    }

    /// Gives how far the document has come. Its last part takes the place of any other document with its name.
    pub(super) async fn add_chunks(&self, space: &str, store: i64, part: AddChunks) -> Result<Value> {
        let (mut locked, index) = (spaces::lock(&self.shared.store, space).await?, self.index(store));
        let (db, name) = (&mut *locked.db, rowcall_core::one_line(&part.name));
        check_exists(db, store).await?;
        if let Some(first) = part.chunks.first() {
            let chunks = i64::from(part.first) + part.chunks.len() as i64;
            let document = VectorDocument { name, chunks, is_whole: part.is_last };
            index.create(db, first.vector.len()).await?;
            let chunks: Vec<_> =
                part.chunks.into_iter().map(|it| (Chunk { page: it.page, text: it.text }, it.vector)).collect();
            index.put(db, part.document, part.first, &chunks).await?;
            stored::set_document(db, store, part.document, &document).await?;
            if part.is_last {
                self.remove_documents(db, store, &document.name, part.document).await?;
            }
        }
        let document = stored::get_document(db, store, part.document).await?.unwrap_or_default();
        locked.commit().await?;
        Ok(json!({"chunks": document.chunks, "is_whole": document.is_whole, "missing": part.losses}))
    }

    /// Gives whether there were any.
    async fn remove_documents(&self, db: &mut Db, store: i64, name: &str, keep: i64) -> Result<bool> {
        let removed = stored::remove_documents(db, store, name, keep).await?;
        for &(document,) in &removed {
            self.index(store).remove(db, document).await?;
        }
        Ok(!removed.is_empty())
    }

    /// Gives a RAG node's outputs.
    pub(super) async fn search(&self, store: i64, search: Search) -> Result<Value> {
        let (mut db, mut documents, mut best) = (self.shared.store.read().await?, Vec::new(), 0.0);
        check_exists(&mut db, store).await?;
        if stored::has_documents(&mut db, store).await? {
            let hits = self.index(store).search(&mut db, &search.vector, search.limit as usize).await?;
            for hit in hits.into_iter().filter(|hit| hit.score >= search.min_score) {
                let source = stored::get_document(&mut db, store, hit.document).await?.unwrap_or_default().name;
                best = hit.score.max(best);
                documents.push(
                    json!({"text": hit.chunk.text, "source": source, "page": hit.chunk.page, "score": hit.score}),
                );
            }
        }
        Ok(json!({"documents": documents, "score": best}))
    }

    async fn create_store(&self, space: &str, request: &CreateVectorStoreRequest) -> Result<VectorStore> {
        let name = limits::saved_name("name", &request.name)?;
        let embedder = targets::embedder(&request.model, &self.shared.config, space)?;
        let mut db = self.shared.store.read().await?;
        rowcall_vectors::prepare(&mut db, self.shared.store.is_sqlite).await?;
        let store = Stored { id: ids::random(), model: embedder.model, model_id: embedder.model_id };
        match stored::insert(&mut db, space, &name, &store).await? {
            true => Ok(VectorStore { name, model: store.model, ..VectorStore::default() }),
            false => Err(Error::Exists(format!("there is a vector store `{name}` already"))),
        }
    }

    /// With no `document`, the whole store.
    async fn remove(&self, space: &str, name: &str, document: Option<&str>) -> Result<()> {
        let mut locked = spaces::lock(&self.shared.store, space).await?;
        let (store, db) = (find(&mut locked.db, space, name).await?.id, &mut *locked.db);
        match document.map(|name| rowcall_core::one_line(&rowcall_core::names::tidy(name))) {
            Some(name) if !self.remove_documents(db, store, &name, 0).await? => {
                return Err(Error::NotFound("document", name));
            }
            Some(_) => {}
            None => {
                self.index(store).drop(db).await?;
                stored::delete(db, store).await?;
            }
        }
        locked.commit().await?;
        Ok(self.shared.store.scrub().await?)
    }
}

#[tonic::async_trait]
impl VectorStoreService for Api {
    async fn create_vector_store(&self, request: Request<CreateVectorStoreRequest>) -> Reply<VectorStore> {
        let caller = self.admit(request.metadata(), Role::Member).await?;
        Ok(Response::new(self.create_store(&caller.space, request.get_ref()).await?))
    }

    async fn list_vector_stores(&self, request: Request<ListVectorStoresRequest>) -> Reply<ListVectorStoresResponse> {
        let caller = self.admit(request.metadata(), Role::Viewer).await?;
        let stores = stored::list(&mut *self.shared.store.read().await?, &caller.space).await?;
        Ok(Response::new(ListVectorStoresResponse { stores }))
    }

    async fn list_vector_documents(
        &self,
        request: Request<ListVectorDocumentsRequest>,
    ) -> Reply<ListVectorDocumentsResponse> {
        let (caller, request) = (self.admit(request.metadata(), Role::Viewer).await?, request.into_inner());
        let mut db = self.shared.store.read().await?;
        let store = find(&mut db, &caller.space, &request.store).await?;
        let documents = stored::documents(&mut db, store.id, &rowcall_core::one_line(&request.after)).await?;
        Ok(Response::new(ListVectorDocumentsResponse { documents }))
    }

    async fn remove_vector_document(
        &self,
        request: Request<RemoveVectorDocumentRequest>,
    ) -> Reply<RemoveVectorDocumentResponse> {
        let (caller, request) = (self.admit(request.metadata(), Role::Member).await?, request.into_inner());
        self.remove(&caller.space, &request.store, Some(&request.name)).await?;
        Ok(Response::new(RemoveVectorDocumentResponse {}))
    }

    async fn delete_vector_store(
        &self,
        request: Request<DeleteVectorStoreRequest>,
    ) -> Reply<DeleteVectorStoreResponse> {
        let caller = self.admit(request.metadata(), Role::Member).await?;
        self.remove(&caller.space, &request.get_ref().store, None).await?;
        Ok(Response::new(DeleteVectorStoreResponse {}))
    }
}
