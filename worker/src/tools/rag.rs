//! The worker's side of a vector store: it embeds a query or a part of a document, and a coordinator does the rest.

use std::{sync::Arc, time::Duration};

use rowcall_core::{
    credits, names,
    tools::tasks::{CHUNKS_IN_A_CALL, EMBEDDED_BYTES, Task},
};
use rowcall_documents::Fault;
use rowcall_proto::{
    internal::{AddChunks, CallToMake, Ending, Outcome, PerformRequest, Search, Target, Tool, add_chunks},
    v1::Step,
};
use rowcall_vectors::Chunk;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::kit::{Kit, blocked, persist};
use crate::job::Setting;

const _: () = assert!(CHUNKS_IN_A_CALL * rowcall_vectors::CHUNK_BYTES <= EMBEDDED_BYTES, "a call's hold must cover it");

/// A query is its start: embedding models read no more, and some refuse more.
const QUERY_BYTES: usize = 8_000;

/// A document's chunks, and the id that its name and its text give it.
pub struct Chunked {
    document: i64,
    chunks: Vec<Chunk>,
    /// What could not be read of it.
    losses: String,
}

impl Kit {
    pub(super) async fn embed(
        &self,
        task: Task,
        call: &CallToMake,
        tool: &Tool,
        arguments: &Value,
        setting: &Setting,
    ) -> Result<Step, Ending> {
        let embedder = tool.embedder.as_ref().ok_or_else(|| blocked("the run has no embedding model"))?;
        let free = |told| Ok(Step::of_tool(call.call, &tool.name, told));
        let (texts, mut request) = if task == Task::Rag {
            let query = arguments["query"].as_str().unwrap_or_default().trim();
            if query.is_empty() {
                return free(Ok(r#"{"documents":[],"score":0}"#.to_owned()));
            }
            let (limit, min_score) =
                (arguments["limit"].as_u64().unwrap_or(1) as u32, arguments["min_score"].as_f64().unwrap_or(0.0));
            let search = Some(Search { vector: Vec::new(), limit, min_score });
            (
                vec![query[..query.floor_char_boundary(QUERY_BYTES)].to_owned()],
                PerformRequest { search, ..PerformRequest::default() },
            )
        } else {
            let name = arguments["file"].as_str().unwrap_or_default();
            let chunked = match persist(setting, true, || self.chunks(name)).await? {
                Ok(chunked) => chunked,
                Err(fault) => return free(Err(fault)),
            };
            let mut part = AddChunks {
                name: names::tidy(name),
                document: chunked.document,
                losses: chunked.losses.clone(),
                ..AddChunks::default()
            };
            // The store may have some or all of it, from an earlier run.
            let asked = PerformRequest { add_chunks: Some(part.clone()), ..PerformRequest::default() };
            let so_far = self.perform(call, asked, setting).await?;
            let stored =
                so_far.as_ref().ok().and_then(|text| serde_json::from_str::<Value>(text).ok()?["chunks"].as_u64());
            let Some(rest @ [_, ..]) = stored.and_then(|stored| chunked.chunks.get(stored as usize..)) else {
                return free(so_far);
            };
            (part.first, part.is_last) = ((chunked.chunks.len() - rest.len()) as u32, rest.len() <= CHUNKS_IN_A_CALL);
            let next = rest.iter().take(CHUNKS_IN_A_CALL);
            part.chunks = next
                .clone()
                .map(|it| add_chunks::Chunk { page: it.page, text: it.text.clone(), vector: Vec::new() })
                .collect();
            (
                next.map(|chunk| chunk.text.clone()).collect(),
                PerformRequest { add_chunks: Some(part), ..PerformRequest::default() },
            )
        };
        let deadline = Duration::from_secs(tool.timeout_seconds.into());
        let (vectors, input_tokens) = match self.providers.embed(embedder, texts, deadline).await {
            Ok(embedded) => embedded,
            Err(ending) if ending.outcome() == Outcome::Failed => return free(Err(ending.reason)),
            Err(ending) if ending.outcome() == Outcome::Forbidden => return Err(blocked(ending.reason)),
            Err(ending) => return Err(ending),
        };
        let chunks = request.add_chunks.iter_mut().flat_map(|part| &mut part.chunks).map(|chunk| &mut chunk.vector);
        chunks
            .chain(request.search.iter_mut().map(|search| &mut search.vector))
            .zip(vectors)
            .for_each(|(to, vector)| *to = vector);
        let told =
            self.perform(call, request, setting).await.map_err(|ending| Ending { unconfirmed: true, ..ending })?;
        Ok(charged(embedder, Step { input_tokens, ..Step::of_tool(call.call, &tool.name, told) }))
    }

    /// The outer error is a fault of ours.
    async fn chunks(&self, name: &str) -> Result<Result<Arc<Chunked>, String>, String> {
        let port = self.plan.ports.first().ok_or("the run has no documents")?;
        let (shelf, name) = (self.tools.shelf(self.link()?, port, &self.pass), name.to_owned());
        let read = move || {
            shelf.chunked(&name, || {
                let chunks = rowcall_vectors::chunks(&shelf.dataset.pages(&name)?);
                let add =
                    |hash: Sha256, chunk: &Chunk| hash.chain_update(chunk.page.to_be_bytes()).chain_update(&chunk.text);
                let hash = chunks.iter().fold(Sha256::new_with_prefix(names::tidy(&name)), add).finalize();
                let document = (u64::from_be_bytes(std::array::from_fn(|index| hash[index])) >> 1) as i64;
                if chunks.is_empty() {
                    Err(Fault::Tell("it has no text".to_owned()))
                } else {
                    Ok(Chunked { document, chunks, losses: shelf.dataset.losses(&name)? })
                }
            })
        };
        match tokio::task::spawn_blocking(read).await.map_err(|panic| panic.to_string())? {
            Ok(chunked) => Ok(Ok(chunked)),
            Err(Fault::Tell(fault)) => Ok(Err(fault)),
            Err(Fault::Retry(cause)) => Err(cause),
        }
    }
}

fn charged(embedder: &Target, step: Step) -> Step {
    Step { charged_microcredits: credits::cost(&embedder.price.unwrap_or_default(), &step), ..step }
}
