//! QuickJS's memory. Its own limit throws an error, which a script can at times catch.

#![allow(unsafe_code)]

use std::ptr::null_mut;
use std::sync::Arc;

use rquickjs::allocator::{Allocator, RustAllocator};

use crate::guard::Guard;

/// For the error that says where the script was.
const RESERVE_BYTES: usize = 1 << 20;
/// QuickJS asks whether to go on only every 10,000 steps, and a step that needs this much memory is a slow one.
const SLOW_STEP_BYTES: usize = 64 << 10;

pub struct Heap {
    guard: Arc<Guard>,
    used: usize,
}

impl Heap {
    pub fn new(guard: Arc<Guard>) -> Self {
        Self { guard, used: 0 }
    }

    /// Gets a block of `size` bytes from `allocate`, if the script may have it in place of `old_size`.
    fn grow(&mut self, old_size: usize, size: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
        if size >= SLOW_STEP_BYTES && self.guard.is_over() {
            return null_mut();
        }
        let reserve = if self.guard.fault().is_some() { RESERVE_BYTES } else { 0 };
        let wanted = (self.used - old_size).saturating_add(size).saturating_sub(reserve);
        let block = if wanted as u64 <= self.guard.limits.memory_bytes { allocate() } else { null_mut() };
        if block.is_null() {
            self.guard.out_of_memory();
        } else {
            // SAFETY: `RustAllocator` has just made the block.
            self.used = self.used - old_size + unsafe { RustAllocator::usable_size(block) };
        }
        block
    }
}

// SAFETY: every block comes from `RustAllocator` and goes back to it unchanged, and a refusal is a null pointer.
unsafe impl Allocator for Heap {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        self.grow(0, size, || RustAllocator.alloc(size))
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        self.grow(0, count.saturating_mul(size), || RustAllocator.calloc(count, size))
    }

    unsafe fn dealloc(&mut self, block: *mut u8) {
        // SAFETY: the caller got the block from this allocator, and has done with it.
        unsafe {
            self.used -= RustAllocator::usable_size(block);
            RustAllocator.dealloc(block);
        }
    }

    unsafe fn realloc(&mut self, block: *mut u8, size: usize) -> *mut u8 {
        if block.is_null() {
            return self.alloc(size);
        }
        // SAFETY: the caller got the block from this allocator.
        unsafe { self.grow(RustAllocator::usable_size(block), size, || RustAllocator.realloc(block, size)) }
    }

    unsafe fn usable_size(block: *mut u8) -> usize {
        // SAFETY: the caller got the block from this allocator.
        unsafe { RustAllocator::usable_size(block) }
    }
}
