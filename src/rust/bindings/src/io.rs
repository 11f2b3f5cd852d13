//! Bindings for input sources, text normalization and atomic file replacement.

use crate::error::BindingError;
use crate::from_r::ListOf;
use crate::prelude::*;
use crate::probes::read_names;
use methprism_core::io::{self, Column, Content, Source};
use methprism_core::{Error, check_length};
use std::path::Path;

/// An input source and its label, converted from the list that R's `newSource()` returns.
pub struct LabelledSource<'a> {
    label: &'a str,
    pub source: Source<'a>,
}

impl<'a> FromR<'a> for LabelledSource<'a> {
    fn from_r(x: &'a Robj) -> BindingResult<Self> {
        crate::from_r::Fields::with(x, |fields| {
            let (label, path): (_, &str) = (fields.take("label")?, fields.take("path")?);
            let columns: Option<ListOf<Column>> = fields.take("columns")?;
            let content = match (&columns, fields.take::<Option<&Robj>>("names")?) {
                (None, _) => Content::Text,
                (_, None) => Content::Workbook,
                (_, Some(names)) => {
                    Content::Frame { names: read_names(names)?.map(io::decode_lossy).collect() }
                }
            };
            let source = Source {
                path: Path::new(path),
                content,
                columns: columns.map_or(vec![], |list| list.0),
            };
            for column in &source.columns {
                check_length("columns", column.row_count(), source.row_count())?;
            }
            Ok(Self { label, source })
        })
    }
}

impl<'a> FromR<'a> for Column<'a> {
    fn from_r(x: &'a Robj) -> BindingResult<Self> {
        read(x).map(Self::Numbers).or_else(|_| Ok(Self::Text(read_names(x)?.collect())))
    }
}

impl LabelledSource<'_> {
    /// Adds the source's label to a parse error.
    pub fn label_error<T>(&self, result: methprism_core::Result<T>) -> BindingResult<T> {
        let unit = if let Content::Text = self.source.content { "line" } else { "row" };
        result.map_err(|error| match error {
            Error::Parse { cause, line } => {
                BindingError::Parse { label: self.label.into(), unit, line, cause: *cause }
            }
            error => error.into(),
        })
    }
}

/// Returns `text` with each missing-value token replaced by "NA". Decimal commas are replaced by
/// points if every element is numeric or missing.
#[extendr]
fn core_normalize_values(text: Robj) -> BindingResult {
    let has_commas = io::has_decimal_commas(read_names(&text)?)
        && read_names(&text)?.all(|field| io::parse_number(field, true).is_ok());
    let normalize = |field| match io::decode_lossy(field) {
        _ if io::is_missing(field) => "NA".into(),
        text if has_commas => text.replace(',', "."),
        text => text,
    };
    Vec::from_iter(read_names(&text)?.map(normalize)).to_r()
}

/// Atomically replaces `target` with a copy of `source`. Returns `NULL`, or the error message.
#[extendr]
fn core_replace_file(source: Robj, temporary: Robj, target: Robj) -> BindingResult {
    let read_path = |x| read::<&str>(x).map(Path::new);
    let result = io::replace_file(read_path(&source)?, read_path(&temporary)?, read_path(&target)?);
    result.err().map(|error| error.to_string()).to_r()
}

extendr_module! {
    mod io;
    fn core_normalize_values;
    fn core_replace_file;
}
