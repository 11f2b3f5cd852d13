//! Reads a table in parallel. Each thread decompresses a block under a mutex, parses the block
//! concurrently, and appends the result in file order.

use super::blocks::BlockReader;
use super::parser::{Parser, ReadRequest, Record};
use super::source::{Content, Source};
use crate::{Error, Job, ParseError, Result};
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

/// The number of cells in a block of a workbook or a data frame.
const BLOCK_CELL_COUNT: usize = 1 << 16;

/// An accumulator of one block's records, to which later blocks' accumulators are appended.
pub trait Sink: Default + Send {
    fn append(&mut self, next: Self);
}

#[derive(Default)]
struct OrderedOutput<S> {
    sink: S,
    line_count: usize,
    next_index: usize,
    /// The sink, line count and result of each block parsed out of order, keyed by block index.
    pending: BTreeMap<usize, (S, usize, Result<bool, ParseError>)>,
    /// The final result: `Ok` at the terminator, `Err` at the first error, and `None` until then.
    result: Option<Result<()>>,
}

/// Locks `mutex`. Poisoning returns `Error::Interrupted`, since the panicking thread's error is the
/// one reported.
fn lock_mutex<T>(mutex: &Mutex<T>) -> Result<MutexGuard<'_, T>> {
    mutex.lock().or(Err(Error::Interrupted))
}

/// Calls `visit` for each record. Returns the sink, and whether the terminator was reached.
pub fn read_records<S: Sink>(
    source: &Source,
    request: &ReadRequest,
    job: &Job,
    visit: impl Fn(&Record, &mut S) -> Result<(), ParseError> + Sync,
) -> Result<(S, bool)> {
    let is_text = matches!(source.content, Content::Text);
    let blocks = is_text.then(|| BlockReader::open(source.path, request.skip_count)).transpose()?;
    let input = Mutex::new((blocks, 0..));
    let output = Mutex::new(OrderedOutput::<S> {
        line_count: request.skip_count,
        ..OrderedOutput::default()
    });
    let block_rows = BLOCK_CELL_COUNT.div_ceil(request.names.len());
    job.map(0..job.thread_count(), |_| {
        let mut buffer = vec![];
        loop {
            job.check_cancelled()?;
            let (block, index) = {
                let (blocks, indices) = &mut *lock_mutex(&input)?;
                (
                    blocks.as_mut().map(|blocks| blocks.read_block(&mut buffer)),
                    indices.next().unwrap_or(0),
                )
            };
            let start = request.skip_count + index * block_rows;
            let rows = start..source.row_count().min(start + block_rows);
            let mut sink = S::default();
            let mut parser = Parser::new(request, |record: &Record| visit(record, &mut sink));
            let result = match block {
                Some(Ok([])) => return Ok(()),
                Some(block) => block.and_then(|block| parser.parse_block(block, index == 0)),
                None if rows.is_empty() => return Ok(()),
                None => parser.parse_rows(source, rows),
            };
            let (line_count, is_last) = (parser.line, result != Ok(false));
            let output = &mut *lock_mutex(&output)?;
            output.pending.insert(index, (sink, line_count, result));
            while output.result.is_none()
                && let Some((sink, line_count, result)) = output.pending.remove(&output.next_index)
            {
                output.sink.append(sink);
                output.next_index += 1;
                output.line_count += line_count;
                let result = result.map_err(|cause| Error::at_line(cause, output.line_count));
                output.result = result.map(|is_terminated| is_terminated.then_some(())).transpose();
            }
            if is_last || output.result.is_some() {
                return Ok(());
            }
        }
    })?;
    let OrderedOutput { sink, result, .. } = std::mem::take(&mut *lock_mutex(&output)?);
    Ok((sink, result.transpose()?.is_some()))
}
