//! `DatasetService`.

use rowcall_proto::v1::{dataset_service_server::DatasetService, *};
use tonic::{Request, Response, Streaming};

use super::{Api, Error, Messages, Page, Reply, Result};
use crate::{
    ids,
    store::{Db, datasets, removal, spaces},
};

pub async fn find(db: &mut Db, space: &str, id: &str) -> Result<datasets::Stored> {
    let found = datasets::get(db, space, ids::Kind::Dataset.parse(id)).await?;
    found.ok_or_else(|| Error::NotFound("dataset", id.to_owned()))
}

#[tonic::async_trait]
impl DatasetService for Api {
    type ExportDatasetStream = Messages<ExportRunResponse>;

    async fn upload_dataset(&self, request: Request<Streaming<UploadDatasetRequest>>) -> Reply<Dataset> {
        let (metadata, _, parts) = request.into_parts();
        let (api, caller) = (self.clone(), self.admit(&metadata, Role::Member).await?);
        let upload = self.errands.spawn(async move { api.upload(&caller, parts).await });
        Ok(Response::new(upload.await.map_err(|_| Error::ShuttingDown)??))
    }

    async fn list_datasets(&self, request: Request<ListDatasetsRequest>) -> Reply<ListDatasetsResponse> {
        let caller = self.admit(request.metadata(), Role::Viewer).await?;
        let page = Page::new(request.get_ref().page_size, &request.get_ref().page_token)?;
        let listed =
            datasets::list(&mut *self.shared.store.read().await?, &caller.space, page.before, page.size).await?;
        let next_page_token = page.next_token(&listed, |stored| stored.serial);
        let datasets = listed.into_iter().map(|stored| stored.dataset).collect();
        Ok(Response::new(ListDatasetsResponse { datasets, next_page_token }))
    }

    async fn export_dataset(&self, request: Request<ExportDatasetRequest>) -> Reply<Self::ExportDatasetStream> {
        let (caller, request) = (self.admit(request.metadata(), Role::Viewer).await?, request.into_inner());
        let stored = find(&mut *self.shared.store.read().await?, &caller.space, &request.dataset_id).await?;
        self.stream(caller, self.clone().dataset_rows(stored, request.after_row))
    }

    async fn delete_dataset(&self, request: Request<DeleteDatasetRequest>) -> Reply<DeleteDatasetResponse> {
        let caller = self.admit(request.metadata(), Role::Member).await?;
        let mut locked = spaces::lock(&self.shared.store, &caller.space).await?;
        let stored = find(&mut locked.db, &caller.space, &request.get_ref().dataset_id).await?;
        if !removal::hide_dataset(&mut locked, stored.id, None).await? {
            return Err(
                Error::WrongState("a run uses this dataset, or a workflow does: delete that first".to_owned()).into()
            );
        }
        locked.commit().await?;
        self.shared.purge().await?;
        Ok(Response::new(DeleteDatasetResponse {}))
    }
}
