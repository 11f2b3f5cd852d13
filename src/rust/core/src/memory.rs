//! Fallible allocation of buffers whose size depends on the input.
//!
//! Rust aborts the process, including the caller's session, when a standard allocation fails. These
//! functions unwind instead, and [`crate::catch_panic`] returns [`Error::OutOfMemory`].

use crate::Error;
use bytemuck::Zeroable;

fn unwind_out_of_memory<T>(len: usize) -> ! {
    let bytes = len as f64 * size_of::<T>() as f64;
    std::panic::resume_unwind(Box::new(Error::OutOfMemory { bytes }))
}

/// Allocates `len` zeros. The OS zeroes pages lazily, so the writing thread touches each one first.
pub(crate) fn allocate_zeroed<T: Zeroable>(len: usize) -> Vec<T> {
    bytemuck::try_zeroed_vec(len).unwrap_or_else(|()| unwind_out_of_memory::<T>(len))
}

/// Allocates an empty vector with capacity `len`, unwinding on allocation failure.
pub(crate) fn with_capacity<T>(len: usize) -> Vec<T> {
    let mut values = Vec::new();
    values.try_reserve_exact(len).unwrap_or_else(|_| unwind_out_of_memory::<T>(len));
    values
}

/// Equivalent to `Vec::reserve`, but unwinds on allocation failure.
#[inline]
pub(crate) fn reserve<T>(values: &mut Vec<T>, additional: usize) {
    values
        .try_reserve(additional)
        .unwrap_or_else(|_| unwind_out_of_memory::<T>(values.len() + additional));
}

/// Equivalent to `Vec::push`, but unwinds on allocation failure.
#[inline]
pub(crate) fn push<T>(values: &mut Vec<T>, value: T) {
    reserve(values, 1);
    values.push(value);
}

/// Equivalent to `Vec::extend`, but unwinds on allocation failure.
#[inline]
pub(crate) fn extend<T>(values: &mut Vec<T>, suffix: impl ExactSizeIterator<Item = T>) {
    if values.capacity() - values.len() < suffix.len() {
        reserve(values, suffix.len());
        advise_huge_pages(values.as_ptr().addr(), values.capacity() * size_of::<T>());
    }
    values.extend(suffix);
}

/// Requests huge pages for a large `values`, since 4 KiB page faults can cost more than the writes.
pub fn prefer_huge_pages<T>(values: &mut [T]) {
    advise_huge_pages(values.as_ptr().addr(), size_of_val(values));
}

fn advise_huge_pages(address: usize, byte_count: usize) {
    const MIN_BYTE_COUNT: usize = 4 << 20;
    if byte_count >= MIN_BYTE_COUNT {
        // SAFETY: `MADV_HUGEPAGE` does not modify memory. The range covers every page of the
        // buffer, since a mapping with mixed advice cannot be resized without a copy.
        #[cfg(target_os = "linux")]
        unsafe {
            let offset = address % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            libc::madvise((address - offset) as *mut _, offset + byte_count, libc::MADV_HUGEPAGE)
        };
    }
}

/// Equivalent to `String::push_str`, but unwinds on allocation failure.
#[inline]
pub(crate) fn append_text(text: &mut String, suffix: &str) {
    text.try_reserve(suffix.len())
        .unwrap_or_else(|_| unwind_out_of_memory::<u8>(text.len() + suffix.len()));
    text.push_str(suffix);
}

/// Checks that `len` doubles can be allocated, before another crate allocates them infallibly.
pub(crate) fn check_available_memory(len: usize) {
    std::hint::black_box(with_capacity::<f64>(len));
}

#[cfg(test)]
mod tests {
    use crate::{Error, Matrix, catch_panic};

    #[test]
    fn an_oversized_allocation_returns_out_of_memory() {
        let side = 1 << 29;
        let expected = Err(Error::OutOfMemory { bytes: 2f64.powi(61) });
        assert_eq!(catch_panic(|| Ok(Matrix::zeros(side, side))), expected);
        assert_eq!(catch_panic(|| Ok(Matrix::from_fn(side, side, |_, _| 1.0))), expected);
    }
}
