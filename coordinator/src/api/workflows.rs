//! `WorkflowService`.

use rowcall_core::{Invalid, limits, targets};
use rowcall_proto::v1::{workflow_service_server::WorkflowService, *};
use tonic::{Request, Response};

use super::{Api, Caller, Error, Reply, Result, publishing::find_workflow};
use crate::{
    store::{custom_tools, presets, spaces, workflows as stored},
    workflows,
};

impl Api {
    async fn get(&self, caller: &Caller, request: &GetWorkflowRequest) -> Result<Workflow> {
        let mut db = self.shared.store.read().await?;
        let (workflow, shown) = find_workflow(&mut db, caller, &request.name).await?;
        let is_there = shown.versions.iter().any(|it| it.version == request.version);
        if request.version != 0 && !is_there {
            return Err(Error::NotFound("such version of the workflow", shown.name));
        }
        if workflow.space != caller.space || (request.version == 0 && shown.revision == 0) {
            return Ok(shown);
        }
        let file = stored::file(&mut db, workflow.id, request.version).await?;
        Ok(Workflow { faults: workflows::faults(&file.source), source: file.source, files: file.files, ..shown })
    }

    async fn delete_saved(&self, caller: &Caller, name: &str) -> Result<()> {
        let mut locked = spaces::lock(&self.shared.store, &caller.space).await?;
        let (workflow, shown) = find_workflow(&mut locked.db, caller, name).await?;
        if !caller.sees_draft(&workflow) || shown.versions.len() < workflow.versions.len() {
            return Err(Error::Denied(format!("`{}` is not the caller's to delete", shown.name)));
        }
        stored::delete(&mut locked.db, workflow.id).await?;
        Ok(locked.commit().await?)
    }

    async fn set_preset(&self, space: &str, preset: Preset) -> Result<Preset> {
        let (name, given) = (limits::saved_name("name", &preset.name)?, preset.spec.unwrap_or_default());
        let PromptSpec { model, fallback, system, sampling, tools, max_turns, max_output_tokens, .. } = given.clone();
        let spec = PromptSpec {
            model,
            fallback,
            system,
            sampling,
            tools,
            max_turns,
            max_output_tokens,
            ..PromptSpec::default()
        };
        if spec != given {
            let message = "a preset has only a model, fallback, system, tools, max_turns, max_output_tokens and sampling settings";
            return Err(Invalid::new("spec", message).into());
        }
        spec.sampling.iter().try_for_each(targets::check_sampling)?;
        targets::resolve(&spec, &self.shared.config, space)?;
        presets::set(&mut *self.shared.store.read().await?, space, &name, &spec).await?;
        Ok(Preset { name, spec: Some(spec) })
    }
}

#[tonic::async_trait]
impl WorkflowService for Api {
    async fn check_workflow(&self, request: Request<CheckWorkflowRequest>) -> Reply<CheckWorkflowResponse> {
        self.admit(request.metadata(), Role::Viewer).await?;
        workflows::check_size(&request.get_ref().source).map_err(Error::from)?;
        Ok(Response::new(CheckWorkflowResponse { faults: workflows::faults(&request.get_ref().source) }))
    }

    async fn list_node_types(&self, request: Request<ListNodeTypesRequest>) -> Reply<ListNodeTypesResponse> {
        self.admit(request.metadata(), Role::Viewer).await?;
        let words = |words: Vec<&str>| words.into_iter().map(str::to_owned).collect();
        let node_types = rowcall_workflow::node_types().into_iter().map(|kind| NodeType {
            name: kind.name.to_owned(),
            description: kind.description.to_owned(),
            schema: kind.schema.to_string(),
            inputs: words(kind.inputs),
            handles: words(kind.handles),
            outputs: words(kind.outputs),
        });
        let file_schema = rowcall_workflow::json_schema().to_string();
        Ok(Response::new(ListNodeTypesResponse { file_schema, node_types: node_types.collect() }))
    }

    async fn save_workflow(&self, request: Request<SaveWorkflowRequest>) -> Reply<Workflow> {
        let caller = self.admit(request.metadata(), Role::Member).await?;
        Ok(Response::new(self.save(&caller, request.into_inner()).await?))
    }

    async fn publish_workflow(&self, request: Request<PublishWorkflowRequest>) -> Reply<Workflow> {
        let caller = self.admit(request.metadata(), Role::Member).await?;
        Ok(Response::new(self.publish(&caller, request.into_inner()).await?))
    }

    async fn get_workflow(&self, request: Request<GetWorkflowRequest>) -> Reply<Workflow> {
        let caller = self.admit(request.metadata(), Role::Viewer).await?;
        Ok(Response::new(self.get(&caller, request.get_ref()).await?))
    }

    async fn list_workflows(&self, request: Request<ListWorkflowsRequest>) -> Reply<ListWorkflowsResponse> {
        let caller = self.admit(request.metadata(), Role::Viewer).await?;
        let all = stored::list(&mut *self.shared.store.read().await?, &caller.space).await?;
        Ok(Response::new(ListWorkflowsResponse { workflows: all.iter().filter_map(|it| caller.show(it)).collect() }))
    }

    async fn delete_workflow(&self, request: Request<DeleteWorkflowRequest>) -> Reply<DeleteWorkflowResponse> {
        let caller = self.admit(request.metadata(), Role::Member).await?;
        self.delete_saved(&caller, &request.get_ref().name).await?;
        Ok(Response::new(DeleteWorkflowResponse {}))
    }

    async fn save_preset(&self, request: Request<Preset>) -> Reply<Preset> {
        let caller = self.admit(request.metadata(), Role::Member).await?;
        Ok(Response::new(self.set_preset(&caller.space, request.into_inner()).await?))
    }

    async fn list_presets(&self, request: Request<ListPresetsRequest>) -> Reply<ListPresetsResponse> {
        let caller = self.admit(request.metadata(), Role::Viewer).await?;
        let presets = presets::list(&mut *self.shared.store.read().await?, &caller.space).await?;
        Ok(Response::new(ListPresetsResponse { presets }))
    }

    async fn delete_preset(&self, request: Request<DeletePresetRequest>) -> Reply<DeletePresetResponse> {
        let caller = self.admit(request.metadata(), Role::Member).await?;
        let name = limits::saved_name("name", &request.get_ref().name).map_err(Error::from)?;
        match presets::delete(&mut *self.shared.store.read().await?, &caller.space, &name).await? {
            true => Ok(Response::new(DeletePresetResponse {})),
            false => Err(Error::NotFound("preset", name).into()),
        }
    }

    async fn save_custom_tool(&self, request: Request<CustomTool>) -> Reply<CustomTool> {
        let caller = self.admit(request.metadata(), Role::Member).await?;
        self.save_tool(&caller.space, request.get_ref()).await?;
        Ok(Response::new(request.into_inner()))
    }

    async fn list_custom_tools(&self, request: Request<ListCustomToolsRequest>) -> Reply<ListCustomToolsResponse> {
        let caller = self.admit(request.metadata(), Role::Member).await?;
        let tools = custom_tools::list(&mut *self.shared.store.read().await?, &caller.space).await?;
        Ok(Response::new(ListCustomToolsResponse { tools }))
    }

    async fn delete_custom_tool(&self, request: Request<DeleteCustomToolRequest>) -> Reply<DeleteCustomToolResponse> {
        let caller = self.admit(request.metadata(), Role::Member).await?;
        let name = limits::saved_name("name", &request.get_ref().name).map_err(Error::from)?;
        match custom_tools::delete(&mut *self.shared.store.read().await?, &caller.space, &name).await? {
            true => Ok(Response::new(DeleteCustomToolResponse {})),
            false => Err(Error::NotFound("custom tool", name).into()),
        }
    }
}
