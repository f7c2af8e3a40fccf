//! A value that is made once however many threads ask. A failure is not kept: the next thread tries again.

use std::sync::{Mutex, OnceLock, PoisonError};

use crate::Fault;

pub struct Once<T> {
    value: OnceLock<T>,
    making: Mutex<()>,
}

impl<T> Default for Once<T> {
    fn default() -> Self {
        Self { value: OnceLock::new(), making: Mutex::new(()) }
    }
}

impl<T> Once<T> {
    pub fn get_or_make(&self, make: impl FnOnce() -> Result<T, Fault>) -> Result<&T, Fault> {
        if let Some(value) = self.value.get() {
            return Ok(value);
        }
        let _making = self.making.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = self.value.get() {
            return Ok(value);
        }
        let value = make()?;
        Ok(self.value.get_or_init(|| value))
    }
}
