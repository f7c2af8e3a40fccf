//! Reads a model's safetensors weights, from one file or from shards.

use std::collections::{BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use candle_core::safetensors::{BufferedSafetensors, Load};
use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::llama::{Cache, Config, Llama};
use serde::Deserialize;

use crate::error::Cause;
use crate::files::{Source, is_plain};

const SINGLE_FILE: &str = "model.safetensors";
const INDEX_FILE: &str = "model.safetensors.index.json";

/// Most weights are stored as bfloat16, which candle cannot multiply on a CPU.
const DTYPE: DType = DType::F32;

#[derive(Deserialize)]
struct Index {
    weight_map: HashMap<String, String>,
}

pub(crate) fn tensors(source: &Source) -> Result<VarBuilder<'static>, Cause> {
    let mut tensors = HashMap::new();
    for (file, path) in find(source)? {
        read_file(&path, &mut tensors).map_err(|error| Cause::unusable(&file, error))?;
    }
    Ok(VarBuilder::from_tensors(tensors, DTYPE, &Device::Cpu))
}

/// Returns the model, and the empty cache from which each call starts.
pub(crate) fn llama(source: &Source, config: &Config) -> Result<(Llama, Cache), Cause> {
    let tensors = tensors(source)?;
    let build = || -> candle_core::Result<_> {
        let llama = Llama::load(tensors, config)?;
        Ok((llama, Cache::new(true, DTYPE, config, &Device::Cpu)?))
    };
    // candle panics where a layer's tensor is missing or has the wrong shape.
    catch_unwind(AssertUnwindSafe(build))
        .map_err(|_| Cause::Weights("a layer is missing or has another shape".to_owned()))?
        .map_err(|error| Cause::Weights(error.to_string()))
}

fn find(source: &Source) -> Result<Vec<(String, PathBuf)>, Cause> {
    if let Some(path) = source.find(SINGLE_FILE)? {
        return Ok(vec![(SINGLE_FILE.to_owned(), path)]);
    }
    let index: Index = source.json(INDEX_FILE)?.ok_or_else(|| Cause::missing(SINGLE_FILE))?;
    let mut shards = Vec::new();
    for shard in index.weight_map.into_values().collect::<BTreeSet<_>>() {
        // The repo chooses this name, and it becomes a path in the cache.
        if !is_plain(&shard) {
            return Err(Cause::unusable(INDEX_FILE, format_args!("{shard:?} is not a plain file name")));
        }
        let path = source.find(&shard)?.ok_or_else(|| Cause::missing(&shard))?;
        shards.push((shard, path));
    }
    Ok(shards)
}

fn read_file(path: &Path, tensors: &mut HashMap<String, Tensor>) -> candle_core::Result<()> {
    let file = BufferedSafetensors::new(std::fs::read(path)?)?;
    for (name, view) in file.tensors() {
        tensors.insert(name, view.load(&Device::Cpu)?.to_dtype(DTYPE)?);
    }
    Ok(())
}
