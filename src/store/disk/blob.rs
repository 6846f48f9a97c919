//! Stores one serialisable value as a chunk, in postcard's encoding.

use super::segment::{Extent, SegmentWriter, Segments};
use crate::model::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::marker::PhantomData;

/// A reference to a stored value of type `T`.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Blob<T> {
    extent: Extent,
    value_type: PhantomData<fn() -> T>,
}

impl<T: Serialize + DeserializeOwned> Blob<T> {
    pub fn write(value: &T, out: &mut SegmentWriter) -> Result<Blob<T>> {
        let bytes =
            postcard::to_stdvec(value).map_err(|cause| Error::Internal(cause.to_string()))?;
        Ok(Blob { extent: out.append(&bytes), value_type: PhantomData })
    }

    pub fn read(&self, segments: &Segments) -> Result<T> {
        let mut bytes = Vec::new();
        segments.read(self.extent, &mut bytes)?;
        postcard::from_bytes(&bytes).map_err(|cause| Error::DamagedIndex(cause.to_string()))
    }
}

/// A reference to stored bytes.
pub(crate) struct ByteBlob(Extent);

impl ByteBlob {
    pub fn write(bytes: &[u8], out: &mut SegmentWriter) -> ByteBlob {
        ByteBlob(out.append(bytes))
    }

    pub fn read(&self, segments: &Segments) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        segments.read(self.0, &mut bytes)?;
        bytes.truncate(self.0.bytes as usize);
        Ok(bytes)
    }
}
