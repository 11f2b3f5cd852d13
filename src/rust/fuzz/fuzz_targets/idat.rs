//! For any input, `parse_scan` must not panic or allocate more entries than the input can encode.

#![no_main]

use methprism_core::arrays::idat::parse_scan;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(scan) = parse_scan(&mut std::io::Cursor::new(bytes)) {
        assert_eq!(scan.addresses.len(), scan.means.len());
        assert!(6 * scan.means.len() <= bytes.len());
    }
});
