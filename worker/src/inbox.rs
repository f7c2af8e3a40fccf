//! Reads the leader's orders.

use std::time::Duration;

use prost::Message;
use rowcall_proto::{QUEUE_VERSION, internal::Order};
use rowcall_queue::{Address, Client, Error};
use tokio::sync::mpsc::Sender;

const WAIT: Duration = Duration::from_secs(1);
const AFTER_FAULT: Duration = Duration::from_millis(250);

/// Never returns.
pub async fn run(id: i64, mut queue: Client, orders: Sender<Order>) {
    let mut was_away = false;
    loop {
        let outcome = pass(Address::Worker(id), &mut queue, &orders).await;
        if let Err(error) = &outcome {
            if !was_away {
                tracing::warn!(%error, "waiting for the queue");
            }
            tokio::time::sleep(AFTER_FAULT).await;
        }
        was_away = outcome.is_err();
    }
}

async fn pass(address: Address, queue: &mut Client, orders: &Sender<Order>) -> Result<(), Error> {
    let mail = queue.read(address, WAIT).await?;
    for message in mail.messages {
        match Order::decode(message) {
            Ok(order) if order.version == QUEUE_VERSION => drop(orders.send(order).await),
            _ => {
                rowcall_telemetry::count_not_understood(1);
                tracing::warn!("an order is ignored: the leader's version of rowcall does not go with this one");
            }
        }
    }
    queue.send(Vec::new(), Some((address, mail.receipt))).await
}
