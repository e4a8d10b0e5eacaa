//! Bytes that pass as a row are exactly what packing its datums gives.

#![no_main]

use colmerge::{Row, RowRef};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(row) = RowRef::from_bytes(bytes) {
        assert_eq!(Row::pack(row).as_ref().as_bytes(), bytes);
    }
});
