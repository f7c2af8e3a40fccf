//! Mailboxes inside one process.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use bytes::Bytes;
use tokio::sync::Notify;

use crate::{Address, Mail, READ_MESSAGES, Receipt};

#[derive(Default)]
pub struct Memory(Mutex<HashMap<Address, Mailbox>>);

#[derive(Default)]
struct Mailbox {
    messages: VecDeque<Bytes>,
    arrival: Arc<Notify>,
}

impl Memory {
    fn mailboxes(&self) -> MutexGuard<'_, HashMap<Address, Mailbox>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn read(&self, address: Address, wait: Duration) -> Mail {
        let deadline = tokio::time::Instant::now() + wait;
        loop {
            let (messages, arrival): (Vec<Bytes>, _) = {
                let mut mailboxes = self.mailboxes();
                let mailbox = mailboxes.entry(address).or_default();
                (mailbox.messages.iter().take(READ_MESSAGES).cloned().collect(), mailbox.arrival.clone())
            };
            if !messages.is_empty()
                || wait.is_zero()
                || tokio::time::timeout_at(deadline, arrival.notified()).await.is_err()
            {
                // A mailbox here has one reader, so the count says which messages these are.
                return Mail { receipt: Receipt(vec![String::new(); messages.len()]), messages };
            }
        }
    }

    pub fn send(&self, messages: Vec<(Address, Bytes)>, acknowledge: Option<(Address, Receipt)>) {
        let mut mailboxes = self.mailboxes();
        for (address, message) in messages {
            let mailbox = mailboxes.entry(address).or_default();
            mailbox.messages.push_back(message);
            mailbox.arrival.notify_one();
        }
        if let Some((address, receipt)) = acknowledge {
            let messages = &mut mailboxes.entry(address).or_default().messages;
            messages.drain(..receipt.0.len().min(messages.len()));
        }
    }
}
