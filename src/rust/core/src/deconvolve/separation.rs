//! Identifiability of the cell types from the observed CpGs.

use crate::Matrix;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::gram::Basis;
use crate::algebra::simd::dot;

/// The collinearity threshold on a type's squared distance from the span of the others, relative to
/// its squared norm. Below it, the type is a mixture of the others rounded to four decimals.
const COLLINEARITY_TOLERANCE: f64 = 1e-8;

/// Returns the separation of each column of `sums`, and the rank of `gram`. A separation is the
/// inverse variance of that sum of proportions under unit noise variance. For a single cell type,
/// it is the squared distance from the span of the other types.
fn compute_separations(gram: &Matrix, sums: &Matrix) -> (Vec<f64>, usize) {
    let factor = Cholesky::from_gram(gram);
    let mut weights = sums.clone();
    let separations = (0..sums.ncols()).map(|j| {
        let weights = weights.column_mut(j);
        factor.substitute_forward(weights);
        let is_aliased =
            weights.iter().zip(factor.inverse_pivots()).any(|(w, &p)| p == 0.0 && w.abs() > 1e-4);
        if is_aliased { 0.0 } else { 1.0 / factor.compute_inner_product(weights, weights) }
    });
    (separations.collect(), factor.rank())
}

/// The identifiability of a library's reported types from a subset of its rows.
#[derive(Clone)]
pub(super) struct Separation {
    /// The indices of the reported types that cannot be estimated.
    pub inestimable_types: Vec<usize>,
    /// The root mean square, over the reported types, of the standard error under unit noise
    /// variance.
    pub unit_error: f64,
}

/// The separations of the full library, against which any subset of its rows is compared. Rows
/// absent from the data and rows missing in one sample are therefore treated identically.
pub(super) struct SeparationBaseline<'a> {
    sums: &'a Matrix,
    /// The separation of each reported type; 0 if it is collinear with other types.
    separations: Vec<f64>,
    rank: usize,
    row_count: usize,
}

impl<'a> SeparationBaseline<'a> {
    /// Computes the separations of the full `library`. Each column of `sums` has the weights of the
    /// library's types in one reported type.
    pub fn new(library: &Basis, sums: &'a Matrix) -> Self {
        let (mut separations, rank) = compute_separations(&library.gram, sums);
        let squared_norms: Vec<f64> =
            (0..library.column_count()).map(|k| library.gram[(k, k)]).collect();
        for (j, separation) in separations.iter_mut().enumerate() {
            if *separation <= COLLINEARITY_TOLERANCE * dot(sums.column(j), &squared_norms) {
                *separation = 0.0;
            }
        }
        Self { sums, separations, rank, row_count: library.len() }
    }

    /// Compares `gram`, the Gram matrix of a subset of `row_count` rows, with the baseline. A type
    /// is not estimable if its markers are disproportionately absent, or if noise with SD 0.03
    /// gives it a standard error above 0.3.
    pub fn compare_subset(&self, gram: &Matrix, row_count: usize) -> Separation {
        let (separations, rank) = compute_separations(gram, self.sums);
        let fraction = row_count as f64 / self.row_count as f64;
        let is_lost = |&j: &usize| match (self.separations[j], separations[j]) {
            // Components of a degenerate factorization have separation 0, so compare `rank`
            // instead.
            (0.0, _) => rank < self.rank,
            (full, remaining) => {
                remaining <= 0.1 * fraction * full || remaining < f64::min(0.01, 0.25 * full)
            }
        };
        let total_variance: f64 = separations.iter().map(|separation| separation.recip()).sum();
        Separation {
            inestimable_types: (0..separations.len()).filter(is_lost).collect(),
            unit_error: (total_variance / separations.len() as f64).sqrt(),
        }
    }
}

/// Returns the indices of the columns of `library` that equal another column or a mixture of other
/// columns.
pub fn find_indistinct_types(library: Matrix) -> Vec<usize> {
    let sums = Matrix::identity(library.ncols());
    let baseline = SeparationBaseline::new(&Basis::new(library), &sums);
    (0..sums.ncols()).filter(|&k| baseline.separations[k] == 0.0).collect()
}

/// Returns the indices of the columns of `sums` that `library` cannot estimate without the rows
/// `absent`, which must be sorted.
pub fn find_inestimable_types(library: Matrix, sums: &Matrix, absent: &[u32]) -> Vec<usize> {
    let library = Basis::new(library);
    let mut gram = library.gram.clone();
    library.compute_gram_excluding_rows(absent, &mut gram);
    SeparationBaseline::new(&library, sums)
        .compare_subset(&gram, library.len() - absent.len())
        .inestimable_types
}
