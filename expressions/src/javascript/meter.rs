//! The time and the memory of one engine.
//!
//! QuickJS asks whether to stop only once in 10,000 jumps and calls, which is minutes when each
//! call works on megabytes. So the allocator reads the clock too.

#![allow(unsafe_code, reason = "rquickjs takes an allocator only through an unsafe trait")]

use std::cell::Cell;
use std::ptr;
use std::rc::Rc;
use std::time::Duration;

use rquickjs::allocator::{Allocator, RustAllocator};
use rquickjs::{Context, qjs};
use rustix::time::{ClockId, clock_gettime};

const MAX_TIME: Duration = Duration::from_secs(1);
const MAX_BYTES: usize = 64 << 20;
const BYTES_BETWEEN_CLOCK_READS: usize = 256 << 10;
/// Granted past a limit, for the work in hand to wind down: QuickJS does not survive every
/// refused allocation, and its compiler crashes on some.
const BYTES_TO_WIND_DOWN: usize = 8 << 20;
/// For the error that stops the code. Without memory QuickJS throws null, which can be caught.
const BYTES_TO_STOP: usize = 64 << 10;

/// In the thread's CPU time, so that a busy machine fails no rows.
#[derive(Clone, Copy)]
pub struct Deadline(Duration);

impl Deadline {
    pub fn start() -> Self {
        Self(cpu_time() + MAX_TIME)
    }
}

fn cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

#[derive(Clone, Copy)]
enum Limit {
    Time,
    Memory,
}

#[derive(Default)]
pub struct Meter {
    watched: Cell<Option<(*mut qjs::JSRuntime, Deadline)>>,
    reached: Cell<Option<Limit>>,
    held: Cell<usize>,
    since_clock_read: Cell<usize>,
    /// What may still be allocated after a limit was reached.
    allowance: Cell<usize>,
}

impl Meter {
    /// `context` must be of the runtime that allocates through this meter.
    pub fn watch(self: &Rc<Self>, context: &Context, deadline: Deadline) {
        self.watched.set(Some((context.get_runtime_ptr(), deadline)));
        let meter = self.clone();
        let must_stop = move || {
            meter.allowance.update(|left| left.max(BYTES_TO_STOP));
            meter.read_clock().is_some()
        };
        context.runtime().set_interrupt_handler(Some(Box::new(must_stop)));
    }

    pub fn verdict(&self) -> Result<(), String> {
        match self.read_clock() {
            None => Ok(()),
            Some(Limit::Time) => Err(format!("the code ran for more than {MAX_TIME:?}")),
            Some(Limit::Memory) => Err(format!("the code needs more than {} MiB of memory", MAX_BYTES >> 20)),
        }
    }

    fn read_clock(&self) -> Option<Limit> {
        if self.watched.get().is_some_and(|(_, deadline)| cpu_time() > deadline.0) {
            self.reach(Limit::Time);
        }
        self.reached.get()
    }

    /// With no stack left every call fails at once, so nothing slow starts, and `new Promise`
    /// cannot go on swallowing interruptions.
    fn reach(&self, limit: Limit) {
        if let (None, Some((runtime, _))) = (self.reached.get(), self.watched.get()) {
            self.reached.set(Some(limit));
            self.allowance.set(BYTES_TO_WIND_DOWN);
            // SAFETY: the runtime itself is calling, or `engine::with`, which holds it. The call
            // only sets the runtime's stack limit.
            unsafe { qjs::JS_SetMaxStackSize(runtime, 1) };
        }
    }

    fn admits(&self, bytes: usize) -> bool {
        if bytes > MAX_BYTES.saturating_sub(self.held.get()) {
            self.reach(Limit::Memory);
        }
        self.since_clock_read.update(|before| before.saturating_add(bytes));
        if self.since_clock_read.get() > BYTES_BETWEEN_CLOCK_READS {
            self.since_clock_read.set(0);
            self.read_clock();
        }
        if self.reached.get().is_none() {
            return true;
        }
        let left = self.allowance.get().checked_sub(bytes);
        left.inspect(|&left| self.allowance.set(left)).is_some()
    }
}

pub struct MeteredAllocator(pub Rc<Meter>);

impl MeteredAllocator {
    /// Replaces a block of `old` bytes, or none, with the one that `allocate` gives.
    fn grant(&self, old: usize, new: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
        if new > old && !self.0.admits(new - old) {
            return ptr::null_mut();
        }
        let block = allocate();
        if !block.is_null() {
            // SAFETY: `RustAllocator` has just made the block.
            let size = unsafe { RustAllocator::usable_size(block) };
            self.0.held.update(|held| held - old + size);
        }
        block
    }
}

// SAFETY: every block is `RustAllocator`'s, unchanged; null is how an allocator refuses.
unsafe impl Allocator for MeteredAllocator {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        self.grant(0, size, || RustAllocator.alloc(size))
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        self.grant(0, count.saturating_mul(size), || RustAllocator.calloc(count, size))
    }

    unsafe fn realloc(&mut self, block: *mut u8, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise about `block` is the one that `RustAllocator` needs.
        unsafe { self.grant(Self::usable_size(block), size, || RustAllocator.realloc(block, size)) }
    }

    unsafe fn dealloc(&mut self, block: *mut u8) {
        // SAFETY: as for `realloc`.
        unsafe {
            self.0.held.update(|held| held - Self::usable_size(block));
            RustAllocator.dealloc(block);
        }
    }

    unsafe fn usable_size(block: *mut u8) -> usize {
        // SAFETY: as for `realloc`.
        unsafe { RustAllocator::usable_size(block) }
    }
}
