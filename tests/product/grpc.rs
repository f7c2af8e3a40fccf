//! A gRPC client for the tests, made from the `.proto` alone.

use prost::{
    Message,
    bytes::{Buf, BufMut},
};
use rowcall_proto::v1::{
    upload_dataset_request::{End, Header, Part},
    *,
};
use rowcall_testkit::Server;
use tokio::runtime::Runtime;
use tonic::{
    Request, Status, Streaming,
    client::Grpc,
    codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder},
    transport::Channel,
};

pub struct Caller {
    pub runtime: Runtime,
    pub channel: Channel,
    pub metadata: Vec<(&'static str, String)>,
}

impl Caller {
    pub fn new(server: &Server, key: &str) -> Self {
        let runtime = Runtime::new().unwrap();
        let channel = runtime.block_on(async { Channel::from_shared(server.url()).unwrap().connect_lazy() });
        Self { runtime, channel, metadata: vec![("authorization", format!("Bearer {key}"))] }
    }

    /// Starts a call of any kind. `method` is `SERVICE/METHOD`.
    pub fn open(&self, method: &str, requests: Vec<Vec<u8>>) -> Result<Streaming<Vec<u8>>, Status> {
        let mut request = Request::new(tokio_stream::iter(requests));
        for (name, value) in &self.metadata {
            request.metadata_mut().insert(*name, value.parse().unwrap());
        }
        self.runtime.block_on(async {
            let mut grpc = Grpc::new(self.channel.clone());
            grpc.ready().await.unwrap();
            Ok(grpc.streaming(request, format!("/rowcall.v1.{method}").parse().unwrap(), Raw).await?.into_inner())
        })
    }

    pub fn next(&self, replies: &mut Streaming<Vec<u8>>) -> Result<Option<Vec<u8>>, Status> {
        self.runtime.block_on(replies.message())
    }

    /// All replies to a call.
    pub fn raw(&self, method: &str, requests: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Status> {
        let mut replies = self.open(method, requests)?;
        std::iter::from_fn(|| self.next(&mut replies).transpose()).collect()
    }

    pub fn all<T: Message + Default>(&self, method: &str, request: impl Message) -> Result<Vec<T>, Status> {
        Ok(self
            .raw(method, vec![request.encode_to_vec()])?
            .iter()
            .map(|reply| T::decode(&reply[..]).unwrap())
            .collect())
    }

    /// The last reply to a call.
    pub fn ask<T: Message + Default>(&self, method: &str, request: impl Message) -> Result<T, Status> {
        Ok(self.all(method, request)?.pop().unwrap())
    }

    pub fn upload(&self, parts: Vec<Vec<u8>>) -> Result<Dataset, Status> {
        Ok(Dataset::decode(&self.raw("DatasetService/UploadDataset", parts)?[0][..]).unwrap())
    }
}

/// The upload of one column, `text`, with a message for each row.
pub fn upload_parts(texts: impl IntoIterator<Item = String>) -> Vec<Vec<u8>> {
    let header = Part::Header(Header { columns: vec!["text".into()], ..Header::default() });
    let rows = texts.into_iter().map(|text| Part::Rows(Rows { rows: vec![Row::of(vec![text])] }));
    let parts = [header].into_iter().chain(rows).chain([Part::End(End {})]);
    parts.map(|part| UploadDatasetRequest { part: Some(part) }.encode_to_vec()).collect()
}

pub fn numbered(rows: usize) -> Vec<Vec<u8>> {
    upload_parts((1..=rows).map(|row| format!("row {row}")))
}

pub fn submission(dataset_id: &str, key: &str) -> SubmitRunRequest {
    let spec = PromptSpec { prompt: "{{text}}".into(), model: "m".into(), ..PromptSpec::default() };
    SubmitRunRequest {
        spec: Some(spec),
        dataset_id: dataset_id.into(),
        idempotency_key: key.into(),
        ..Default::default()
    }
}

struct Raw;

impl Codec for Raw {
    type Encode = Vec<u8>;
    type Decode = Vec<u8>;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Raw {
    type Item = Vec<u8>;
    type Error = Status;

    fn encode(&mut self, message: Vec<u8>, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put_slice(&message);
        Ok(())
    }
}

impl Decoder for Raw {
    type Item = Vec<u8>;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Vec<u8>>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining()).to_vec()))
    }
}
