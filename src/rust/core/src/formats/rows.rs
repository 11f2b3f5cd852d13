//! The data structures that hold a parsed methylation table.

use crate::Result;
use crate::genome::{Chromosome, CombineRows, Position, merge_sites};
use crate::io::{Labels, Sink, Strings};
use crate::memory::extend;
use rustc_hash::FxHashMap;

/// Parsed rows in columnar storage. A field is empty if the table lacks the corresponding column.
#[derive(Default)]
pub struct Rows {
    pub ids: Strings,
    pub chromosomes: Labels,
    pub starts: Vec<Option<Position>>,
    pub ends: Vec<Option<Position>>,
    /// Row-major values: each sample's beta, or all samples' methylated counts and then coverages.
    pub values: Vec<f64>,
    pub genomes: Labels,
    /// The candidate sample name columns of a long-format table. `key_hashes` holds a hash of each
    /// row's ID or position.
    pub(super) sample_labels: Vec<Labels>,
    pub(super) key_hashes: Vec<u64>,
    pub(super) has_omitted_rows: bool,
}

/// A group of samples with identical row IDs or positions.
#[derive(Default)]
pub struct Part {
    pub samples: Vec<String>,
    pub has_reads: bool,
    pub rows: Rows,
    /// The indices of a data frame's ID column and numeric beta columns, used instead of `rows`.
    pub frame_columns: Option<(Option<usize>, Vec<usize>)>,
}

#[derive(Default)]
pub struct Dataset {
    /// A single part, or one part per sample of a long-format table.
    pub parts: Vec<Part>,
    /// Each phenotype's name and its unparsed value for each sample.
    pub phenotypes: Vec<(String, Vec<String>)>,
    /// The preamble lines that may specify the genome build.
    pub genome_lines: Vec<String>,
    pub omitted_columns: Vec<String>,
    pub has_omitted_rows: bool,
    pub has_omitted_sections: bool,
    /// Whether the file was parsed as one-based but may be zero-based, making positions 1 too low.
    pub is_base_ambiguous: bool,
}

impl Sink for Rows {
    fn append(&mut self, next: Self) {
        self.ids.append(&next.ids);
        self.chromosomes.append(next.chromosomes);
        self.genomes.append(next.genomes);
        extend(&mut self.starts, next.starts.into_iter());
        extend(&mut self.ends, next.ends.into_iter());
        extend(&mut self.values, next.values.into_iter());
        extend(&mut self.key_hashes, next.key_hashes.into_iter());
        Sink::append(&mut self.sample_labels, next.sample_labels);
        self.has_omitted_rows |= next.has_omitted_rows;
    }
}

impl Sink for Vec<Labels> {
    fn append(&mut self, next: Self) {
        self.resize(self.len().max(next.len()), Labels::default());
        self.iter_mut().zip(next).for_each(|(labels, next)| labels.append(next));
    }
}

fn gather_rows<T: Copy>(column: &[T], rows: &[usize]) -> Vec<T> {
    let mut gathered = vec![];
    extend(&mut gathered, rows[..rows.len().min(column.len())].iter().map(|&row| column[row]));
    gathered
}

impl Rows {
    /// Returns the IDs and positions at the indices `rows`, combined with the given `values`.
    pub(super) fn select_rows(&self, rows: &[usize], values: Vec<f64>) -> Result<Self> {
        let mut ids = Strings::default();
        rows.iter()
            .map_while(|&row| self.ids.get(row))
            .try_for_each(|id| ids.push(id.as_bytes()))?;
        let (levels, codes) =
            (self.chromosomes.levels.clone(), gather_rows(&self.chromosomes.codes, rows));
        let (starts, ends) = (gather_rows(&self.starts, rows), gather_rows(&self.ends, rows));
        let (chromosomes, genomes) = (Labels { levels, codes }, self.genomes.clone());
        Ok(Self { ids, chromosomes, starts, ends, values, genomes, ..Self::default() })
    }

    /// Sorts read counts by position and merges each site's rows with `combine`. See
    /// [`merge_sites`].
    pub(super) fn merge_sites(mut self, widths: [usize; 2], combine: CombineRows) -> Result<Self> {
        let mut first_codes = FxHashMap::default();
        let Labels { levels, codes } = &mut self.chromosomes;
        let unify = |(name, code): (&String, u32)| {
            *first_codes.entry(Chromosome::new(name.as_bytes())).or_insert(code)
        };
        let unified: Vec<u32> = levels.iter().zip(0..).map(unify).collect();
        codes.iter_mut().for_each(|code| *code = unified[*code as usize]);
        let get_key = |row: usize| {
            (self.chromosomes.codes[row], self.starts[row], self.ends.get(row).copied())
        };
        // Fast path for the common case of sorted, unique sites, which avoids calling `get_key`.
        let sites = self.chromosomes.codes.iter().zip(&self.starts);
        if widths[0] == widths[1] && sites.is_sorted_by(|a, b| a < b) {
            return Ok(self);
        }
        let (rows, values) = merge_sites(get_key, &self.values, widths, combine);
        self.values = vec![];
        self.select_rows(&rows, values)
    }
}
