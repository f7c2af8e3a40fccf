//! The bytes of files, in a folder or in S3. What files there are is in SQL.

use std::{path::Path, sync::Arc};

use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt};
use object_store::{
    ObjectStore, ObjectStoreExt, aws::AmazonS3Builder, buffered::BufWriter, local::LocalFileSystem, path::Path as Key,
};

use crate::{
    clock,
    store::{Error, Result, Store, files, spaces},
};

pub struct Files {
    objects: Arc<dyn ObjectStore>,
    prefix: Key,
}

impl Files {
    /// `place` is a folder, which is made with the first file, or `s3://BUCKET/PREFIX`.
    pub fn open(place: &Path) -> Result<Self> {
        let unusable = |cause: String| Error::Setup(format!("cannot keep files in {}: {cause}", place.display()));
        let text = place.to_string_lossy();
        if let Some(rest) = text.strip_prefix("s3://") {
            let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
            let objects = AmazonS3Builder::from_env().with_bucket_name(bucket).build();
            let objects = objects.map_err(|error| unusable(error.to_string()))?;
            return Ok(Self { objects: Arc::new(objects), prefix: prefix.into() });
        }
        if text.contains("://") {
            return Err(unusable("give a folder, or s3://BUCKET/PREFIX".to_owned()));
        }
        let prefix = Key::from_absolute_path(without_dots(place)?).map_err(|error| unusable(error.to_string()))?;
        Ok(Self { objects: Arc::new(LocalFileSystem::new().with_fsync(true)), prefix })
    }

    fn key(&self, space: &str, id: i64) -> Key {
        self.prefix.clone().join(space).join(format!("{id:x}"))
    }

    pub fn writer(&self, space: &str, id: i64) -> BufWriter {
        BufWriter::new(self.objects.clone(), self.key(space, id)).with_max_concurrency(2)
    }

    pub async fn read(&self, space: &str, id: i64) -> Result<impl Stream<Item = Result<Bytes>> + use<>> {
        match self.objects.get(&self.key(space, id)).await {
            Err(object_store::Error::NotFound { .. }) => {
                Err(Error::Missing("a file's bytes: all coordinators must have the same --file-store"))
            }
            found => Ok(found?.into_stream().map_err(Error::from)),
        }
    }

    /// Removes the files that nothing uses any more.
    pub async fn purge(&self, store: &Store) -> Result<()> {
        let now = clock::now();
        let due = files::spaces_to_check(&mut *store.read().await?, now).await?;
        for (space,) in due {
            let mut locked = spaces::lock(store, &space).await?;
            files::check(&mut locked, &space, now).await?;
            locked.commit().await?;
        }
        loop {
            let hidden = files::hidden(&mut *store.read().await?).await?;
            if hidden.is_empty() {
                return Ok(());
            }
            let keys: Vec<_> = hidden.iter().map(|(id, space)| Ok(self.key(space, *id))).collect();
            let mut deletions = self.objects.delete_stream(futures::stream::iter(keys).boxed());
            while let Some(outcome) = deletions.next().await {
                if !matches!(outcome, Err(object_store::Error::NotFound { .. })) {
                    outcome?;
                }
            }
            let mut db = store.write().await?;
            files::forget(&mut db, &hidden).await?;
            db.commit().await?;
        }
    }
}

/// A key has no `..`, and the folder need not be there yet.
fn without_dots(folder: &Path) -> Result<std::path::PathBuf> {
    let folder = std::path::absolute(folder)?;
    let known = folder.ancestors().find(|known| known.exists()).unwrap_or(&folder);
    Ok(known.canonicalize()?.join(folder.strip_prefix(known).unwrap_or(&folder)))
}
