//! Who may see which draft and version, and saving and publishing them. What a caller may not see reads as missing.

use rowcall_core::{Invalid, limits, names};
use rowcall_proto::{
    internal::WorkflowFile,
    v1::{PublishWorkflowRequest, Reference, Role, SaveWorkflowRequest, Version, Visibility, Workflow, WorkflowSpec},
};
use rowcall_workflow::edit;

use super::{
    Api, Caller, Error, Result,
    datasets::find,
    proposal::{Proposal, Scope},
};
use crate::{
    ids,
    store::{
        Db, datasets, spaces,
        workflows::{self as stored, Stored},
    },
    workflows,
};

impl Caller {
    fn sees(&self, workflow: &Stored, (version, author): &(Version, String)) -> bool {
        match version.visibility() {
            Visibility::Everyone => true,
            _ if self.space != workflow.space => false,
            Visibility::Private => self.role >= Role::Owner || *author == self.key,
            _ => true,
        }
    }

    pub fn sees_draft(&self, workflow: &Stored) -> bool {
        self.space == workflow.space && workflow.versions.first().is_none_or(|latest| self.sees(workflow, latest))
    }

    /// With no file. `None` if there is nothing of it that the caller may see.
    pub fn show(&self, workflow: &Stored) -> Option<Workflow> {
        let versions: Vec<_> =
            workflow.versions.iter().filter(|it| self.sees(workflow, it)).map(|(it, _)| *it).collect();
        let name = if self.space == workflow.space {
            workflow.name.clone()
        } else {
            format!("{}/{}", workflow.space, workflow.name)
        };
        let revision = if self.sees_draft(workflow) { workflow.revision } else { 0 };
        (revision > 0 || !versions.is_empty()).then(|| Workflow { name, revision, versions, ..Workflow::default() })
    }
}

pub async fn find_workflow(db: &mut Db, caller: &Caller, name: &str) -> Result<(Stored, Workflow)> {
    limits::check_name("name", name)?;
    let (space, own_name) = name.split_once('/').unwrap_or((&caller.space, name));
    let found = stored::find(db, space, &names::tidy(own_name)).await?;
    let shown = found.and_then(|workflow| caller.show(&workflow).map(|shown| (workflow, shown)));
    shown.ok_or_else(|| Error::NotFound("workflow", name.to_owned()))
}

/// The file with the dataset of each node that has one, so that those are kept. `given` come first. A node keeps its
/// `earlier` one only while it names the same path.
pub async fn with_datasets(
    db: &mut Db,
    space: &str,
    source: String,
    given: &[Reference],
    earlier: &WorkflowFile,
) -> Result<WorkflowFile> {
    workflows::check_size(&source)?;
    let (mut files, named_before) =
        (Vec::new(), if earlier.files.is_empty() { Vec::new() } else { edit::files(&earlier.source) });
    for (node, path, id) in edit::files(&source) {
        let is_same = named_before.iter().any(|before| before.0 == node && before.1 == path);
        let bound = given
            .iter()
            .chain(earlier.files.iter().filter(|_| is_same))
            .find(|file| file.port == node)
            .filter(|_| path.is_some());
        if let Some(dataset_id) = bound.map(|file| file.dataset_id.clone()).or(id) {
            find(db, space, &dataset_id).await?;
            files.push(Reference { port: node, dataset_id });
        }
    }
    Ok(WorkflowFile { source, files })
}

impl Api {
    /// One that is not there yet has revision 0.
    pub(super) async fn draft_to_edit(&self, db: &mut Db, caller: &Caller, name: &str) -> Result<Stored> {
        let name = limits::saved_name("name", name)?;
        match stored::find(db, &caller.space, &name).await? {
            Some(workflow) if caller.sees_draft(&workflow) => Ok(workflow),
            Some(_) => Err(Error::Denied(format!("`{name}` is the name of another key's private workflow"))),
            None if ids::Kind::Run.parse(&name) >= 1 << 56 => {
                Err(Invalid::new("name", "that is the id of a run").into())
            }
            None => Ok(Stored::new(&caller.space, &name, None)),
        }
    }

    pub(super) async fn save(&self, caller: &Caller, request: SaveWorkflowRequest) -> Result<Workflow> {
        let mut locked = spaces::lock(&self.shared.store, &caller.space).await?;
        let mut workflow = self.draft_to_edit(&mut locked.db, caller, &request.name).await?;
        let earlier = draft(&mut locked.db, &workflow).await?;
        let file = with_datasets(&mut locked.db, &caller.space, request.source, &request.files, &earlier).await?;
        // Saving the same again overwrites nothing, and so a request is safe to repeat.
        if file != earlier || workflow.revision == 0 {
            check_revision(&workflow, request.revision)?;
            stored::save_draft(&mut locked, &mut workflow, &file).await?;
        }
        locked.commit().await?;
        Ok(Workflow { faults: workflows::faults(&file.source), ..caller.show(&workflow).unwrap_or_default() })
    }

    pub(super) async fn publish(&self, caller: &Caller, request: PublishWorkflowRequest) -> Result<Workflow> {
        let mut locked = spaces::lock(&self.shared.store, &caller.space).await?;
        let mut workflow = self.draft_to_edit(&mut locked.db, caller, &request.name).await?;
        if request.source.is_empty() && workflow.revision == 0 {
            return Err(Error::NotFound("workflow", request.name));
        }
        if request.revision != 0 {
            check_revision(&workflow, request.revision)?;
        }
        let (mut file, asked) = (draft(&mut locked.db, &workflow).await?, request.visibility());
        let before = file.clone();
        if !request.source.is_empty() {
            file =
                with_datasets(&mut locked.db, &caller.space, request.source, &request.files, &WorkflowFile::default())
                    .await?;
        }
        workflows::parse(&file.source, "", "")?;
        let is_bound = |node: &String| file.files.iter().any(|file| file.port == *node);
        if let Some((node, ..)) =
            edit::files(&file.source).iter().find(|(node, path, _)| path.is_some() && !is_bound(node))
        {
            return Err(Invalid::new(
                "files",
                format!("node `{node}`: its `file` has not been uploaded with the workflow"),
            )
            .into());
        }
        let latest = workflow.versions.first().map(|(latest, _)| *latest);
        let published = match latest {
            Some(latest) => stored::file(&mut locked.db, workflow.id, latest.version).await?,
            None => WorkflowFile::default(),
        };
        // A draft follows, unless it has edits of its own.
        if before == published && before != file {
            stored::save_draft(&mut locked, &mut workflow, &file).await?;
        }
        let usual = latest.map_or(Visibility::Space, |latest| latest.visibility());
        let visibility = if asked == Visibility::Unspecified { usual } else { asked };
        if visibility != usual || published != file {
            stored::add_version(&mut locked, &mut workflow, &file, visibility, &caller.key).await?;
        }
        locked.commit().await?;
        Ok(caller.show(&workflow).unwrap_or_default())
    }

    pub(super) async fn propose_saved_or_given(
        &self,
        caller: &Caller,
        spec: &WorkflowSpec,
        dataset: Option<&datasets::Stored>,
        most_rows: i64,
    ) -> Result<Proposal> {
        let mut scope = Scope { home: caller.space.clone(), ..Scope::default() };
        if spec.name.is_empty() == spec.source.is_empty() {
            return Err(Invalid::new("workflow", "give either the workflow's source or its name").into());
        } else if spec.name.is_empty() {
            return self.propose_workflow(&scope, spec, None, dataset, most_rows).await;
        }
        let mut db = self.shared.store.read().await?;
        let (workflow, shown) = find_workflow(&mut db, caller, &spec.name).await?;
        let version = match shown.versions.iter().find(|it| spec.version == 0 || it.version == spec.version) {
            _ if spec.draft && shown.revision > 0 => 0,
            Some(found) if !spec.draft => found.version,
            None if shown.versions.is_empty() => {
                return Err(Error::WrongState(format!(
                    "`{0}` has not been published: its draft is {0}@draft",
                    shown.name
                )));
            }
            _ => return Err(Error::NotFound("such version of the workflow", shown.name)),
        };
        let WorkflowFile { source, files } = stored::file(&mut db, workflow.id, version).await?;
        drop(db);
        (scope.is_sealed, scope.home) = (workflow.space != caller.space, workflow.space);
        if scope.is_sealed && !(spec.node.is_empty() && spec.given.is_empty()) {
            return Err(Error::Denied("another space's workflow runs only as a whole".to_owned()));
        }
        let label = if spec.draft { format!("{}@draft", shown.name) } else { format!("{}@{version}", shown.name) };
        scope.canvas = if spec.draft { workflow.name } else { String::new() };
        self.propose_workflow(&scope, &WorkflowSpec { source, files, ..spec.clone() }, Some(label), dataset, most_rows)
            .await
    }
}

pub async fn draft(db: &mut Db, workflow: &Stored) -> Result<WorkflowFile> {
    Ok(if workflow.revision == 0 { WorkflowFile::default() } else { stored::file(db, workflow.id, 0).await? })
}

fn check_revision(workflow: &Stored, edited: i64) -> Result<()> {
    let (name, now) = (&workflow.name, workflow.revision);
    if edited == now {
        return Ok(());
    }
    Err(Error::WrongState(format!(
        "the draft of `{name}` is at revision {now}, not {edited}: look at what it holds now, then give revision {now}"
    )))
}
