//! Checks vectors, and scales them.

use crate::Error;

/// The most that pgvector can index. SQLite keeps to it too, so that a store works on either.
pub const MAX_DIMENSIONS: usize = 4000;

pub(crate) fn check_dimensions(dimensions: usize) -> Result<(), Error> {
    if (1..=MAX_DIMENSIONS).contains(&dimensions) {
        return Ok(());
    }
    Err(Error::Refused(format!(
        "the embedding has {dimensions} dimensions, and a vector store takes 1 to {MAX_DIMENSIONS}"
    )))
}

pub(crate) fn check_fit(dimensions: usize, of_store: usize) -> Result<(), Error> {
    if dimensions == of_store {
        return Ok(());
    }
    Err(Error::Refused(format!(
        "the embedding has {dimensions} dimensions, and those in the vector store have {of_store}"
    )))
}

/// Scaled to length 1, which changes no cosine and keeps the numbers within the 16 bits of Postgres's index.
pub(crate) fn unit(vector: &[f32]) -> Result<Vec<f32>, Error> {
    let length = vector.iter().map(|&number| f64::from(number).powi(2)).sum::<f64>().sqrt();
    if !length.is_finite() {
        return Err(Error::Refused("the embedding holds NaN or an infinite number".to_owned()));
    }
    if length == 0.0 {
        return Err(Error::Refused("the embedding is all zeros, so it is like no other".to_owned()));
    }
    Ok(vector.iter().map(|&number| (f64::from(number) / length) as f32).collect())
}
