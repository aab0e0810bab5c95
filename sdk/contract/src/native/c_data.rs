//! Columns over the Arrow C Data Interface: shared, and freed by the side that made them.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use abi_stable::StableAbi;
use penstock_columns::{Bytes, Column, DataType, Parts};

/// Arrow's `struct ArrowArray`. A pruned column is an array of Arrow's Null type: it has no buffers.
#[repr(C)]
#[derive(StableAbi)]
pub(super) struct ArrowArray {
    length: i64,
    null_count: i64,
    offset: i64,
    n_buffers: i64,
    n_children: i64,
    buffers: *const *const u8,
    children: *mut c_void,
    dictionary: *mut c_void,
    release: Option<unsafe extern "C" fn(*mut c_void)>,
    private_data: *mut c_void,
}

// SAFETY: the buffers are immutable, and `release` only drops reference-counted bytes.
unsafe impl Send for ArrowArray {}
// SAFETY: as above.
unsafe impl Sync for ArrowArray {}

impl Drop for ArrowArray {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: the interface asks the last holder to call this once.
            unsafe { release(ptr::from_mut(self).cast()) }
        }
    }
}

struct Exported {
    pointers: [*const u8; 3],
    _keep: Parts,
}

unsafe extern "C" fn release(array: *mut c_void) {
    // SAFETY: `export` made this array, so `private_data` is the box it leaked.
    unsafe {
        let array = &mut *array.cast::<ArrowArray>();
        drop(Box::from_raw(array.private_data.cast::<Exported>()));
        array.release = None;
    }
}

pub(super) fn export(column: &Column) -> ArrowArray {
    let parts = column.to_parts();
    let validity = if parts.validity.is_empty() { ptr::null() } else { parts.validity.as_ptr() };
    let (n_buffers, pointers) = match column.is_pruned() {
        true => (0, [ptr::null(); 3]),
        false if parts.offsets.is_empty() => (2, [validity, parts.values.as_ptr(), ptr::null()]),
        false => (3, [validity, parts.offsets.as_ptr(), parts.values.as_ptr()]),
    };
    let exported = Box::into_raw(Box::new(Exported { pointers, _keep: parts }));
    ArrowArray {
        length: column.len() as i64,
        null_count: if validity.is_null() { 0 } else { -1 },
        offset: 0,
        n_buffers,
        n_children: 0,
        // SAFETY: `exported` is the live box made just above.
        buffers: unsafe { (&raw const (*exported).pointers).cast() },
        children: ptr::null_mut(),
        dictionary: ptr::null_mut(),
        release: Some(release),
        private_data: exported.cast(),
    }
}

/// One of an imported array's buffers, which keeps the array from being released.
struct Imported {
    array: Arc<ArrowArray>,
    index: usize,
    size: usize,
}

impl AsRef<[u8]> for Imported {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: `import` checked the index, and took the size from the array's length and type.
        unsafe {
            let start = *self.array.buffers.add(self.index);
            if start.is_null() { &[] } else { std::slice::from_raw_parts(start, self.size) }
        }
    }
}

/// # Safety
/// `array` must have come from [`export`], in any library, for a column of `data_type`.
pub(super) unsafe fn import(array: ArrowArray, data_type: DataType) -> Result<Column, String> {
    let len = array.length as usize;
    let array = Arc::new(array);
    let buffer = |index, size| Bytes::from_owner(Imported { array: array.clone(), index, size });
    let (offsets, values) = match (array.n_buffers, data_type.width()) {
        (0, _) => return Ok(Column::pruned(data_type, len)),
        (2, Some(width)) => (Bytes::new(), buffer(1, len * width)),
        (2, None) => (Bytes::new(), buffer(1, len.div_ceil(8))),
        (3, None) => {
            let offsets = buffer(1, (len + 1) * 4);
            let size = offsets.last_chunk().map_or(0, |end| u32::from_le_bytes(*end));
            (offsets, buffer(2, size as usize))
        }
        (count, _) => return Err(format!("a {data_type} column has {count} buffers")),
    };
    let validity = if array.null_count == 0 { Bytes::new() } else { buffer(0, len.div_ceil(8)) };
    // SAFETY: these are the buffers of a `Column`, which upholds what is not checked here.
    unsafe { Column::from_trusted_parts(data_type, len, Parts { validity, offsets, values }) }
}
