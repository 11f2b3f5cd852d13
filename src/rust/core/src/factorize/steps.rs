//! The two exact updates of alternating least squares for `Y ≈ M Ωᵀ`.

use super::solvers::MissingDataSolvers;
use crate::algebra::gram::Basis;
use crate::algebra::missing::{MissingIndices, append_missing};
use crate::algebra::products::{
    TILE_HEIGHT, add_column_products, add_complete_column_products, add_complete_row_products,
    add_row_products,
};
use crate::algebra::simd::{add_scaled, dot};
use crate::job::{partition_range, split_into_chunks};
use crate::{Constraint, Job, Matrix, Result, View};
use std::ops::Range;

type RowKernel = fn(&mut Matrix, &[&[f64]], &[f64]);
type ColumnKernel = fn(&mut [f64], &[&[f64]], &[&[f64]]);

/// The validated betas, with their missing values indexed once for all iterations.
pub(super) struct FactorizationData<'a> {
    pub y: View<'a>,
    /// The distinct columns of `y`. A third of a bootstrap's samples are duplicates, and the
    /// products read each column only once.
    distinct: View<'a>,
    /// Each sample's column index in `distinct`.
    distinct_indices: Vec<usize>,
    /// The missing columns of each row, with one entry for each tile of rows.
    missing_by_row: Vec<MissingIndices>,
    missing_by_column: MissingIndices,
    pub sum_of_squares: f64,
}

/// The least-squares methylomes for given proportions.
pub(super) struct Methylomes {
    pub values: Matrix,
    /// The residual sum of squares.
    pub objective: f64,
    /// `MᵀY`, which the update of the proportions needs and which is fast to compute while a tile
    /// is in the cache.
    products: Matrix,
}

/// Proportions, preprocessed as the design on which each CpG is regressed.
struct ProportionDesign {
    basis: Basis,
    /// A component × distinct sample matrix of the proportions, summed over each sample's
    /// duplicates.
    weights: Matrix,
}

/// The contribution of one partition of the rows to [`Methylomes`].
struct PartitionFit {
    tiles: Vec<Matrix>,
    products: Matrix,
    objective: f64,
}

impl<'a> FactorizationData<'a> {
    pub fn new(y: View<'a>, job: &Job) -> Result<Self> {
        let tiles = job.map(split_into_chunks(0..y.nrows(), TILE_HEIGHT), |rows| {
            let (mut pairs, mut squares) = (vec![], [0.0]);
            for j in 0..y.ncols() {
                let (values, has_missing) = y.read_column(&rows, j)?;
                if has_missing {
                    append_missing(values, j, &mut pairs);
                    squares[0] += values.iter().filter(|v| !v.is_nan()).map(|v| v * v).sum::<f64>();
                } else {
                    add_column_products(&mut squares, &[values], &[values]);
                }
            }
            Ok((MissingIndices::new(rows.len(), pairs.iter().copied()), squares[0]))
        })?;
        let (missing_by_row, squares): (Vec<_>, Vec<_>) = tiles.into_iter().unzip();
        let list_row_pairs = |i: usize| {
            missing_by_row[i / TILE_HEIGHT].get(i % TILE_HEIGHT).iter().map(move |&j| (j, i as u32))
        };
        let missing_by_column =
            MissingIndices::new(y.ncols(), (0..y.nrows()).flat_map(list_row_pairs));
        let (distinct, distinct_indices) = y.deduplicate_columns();
        let sum_of_squares = squares.iter().sum();
        Ok(Self {
            y,
            distinct,
            distinct_indices,
            missing_by_row,
            missing_by_column,
            sum_of_squares,
        })
    }

    pub fn is_row_empty(&self, i: usize) -> bool {
        self.missing_by_row[i / TILE_HEIGHT].get(i % TILE_HEIGHT).len() == self.y.ncols()
    }

    fn select_kernels(&self, tile: &Range<usize>) -> (RowKernel, ColumnKernel) {
        if self.missing_by_row[tile.start / TILE_HEIGHT].is_empty() {
            (add_complete_row_products, add_complete_column_products)
        } else {
            (add_row_products, add_column_products)
        }
    }

    /// Converts each of `sets` to [`Methylomes`] without fitting it, and computes all their
    /// `products` in one pass over the betas.
    pub fn prepare_methylomes<'b>(
        &self,
        sets: impl Iterator<Item = &'b Matrix>,
        job: &Job,
    ) -> Result<Vec<Methylomes>> {
        let sets = job.map(sets, |values| Ok(zero_incomplete_rows(values)))?;
        let partials = job.map(partition_range(self.y.nrows(), TILE_HEIGHT), |partition| {
            let compute_products = |values: &Matrix| {
                let mut products = Matrix::zeros(values.ncols(), self.distinct.ncols());
                for rows in split_into_chunks(partition.clone(), TILE_HEIGHT) {
                    let (tile, (_, column_kernel)) =
                        (values.view().slice_columns(rows.clone()), self.select_kernels(&rows));
                    column_kernel(products.values_mut(), &tile, &self.distinct.slice_columns(rows));
                }
                products
            };
            Ok(sets.iter().map(compute_products).collect::<Vec<_>>())
        })?;
        let prepared = sets.into_iter().enumerate().map(|(set, values)| Methylomes {
            products: self
                .sum_partial_products(values.ncols(), partials.iter().map(|results| &results[set])),
            values,
            objective: f64::INFINITY,
        });
        Ok(prepared.collect())
    }

    /// Sums `partials`, which are `k` × distinct sample matrices, and expands the total to one
    /// column per sample.
    fn sum_partial_products<'b>(
        &self,
        k: usize,
        partials: impl Iterator<Item = &'b Matrix>,
    ) -> Matrix {
        let mut total = Matrix::zeros(k, self.distinct.ncols());
        partials.for_each(|partial| total.add_scaled(1.0, partial));
        Matrix::from_view(&total.view().select_columns(&self.distinct_indices))
    }

    /// Returns the component × sample matrix of least-squares proportions for `methylomes` under
    /// `constraint`.
    pub fn fit_proportions(
        &self,
        methylomes: &Methylomes,
        constraint: Constraint,
        job: &Job,
    ) -> Result<Matrix> {
        let basis = Basis::new(methylomes.values.clone());
        let (k, mut proportions) = (basis.column_count(), methylomes.products.clone());
        job.map(
            proportions.values_mut().chunks_mut(64 * k).enumerate(),
            |(chunk, proportions)| {
                let mut solvers = MissingDataSolvers::new(&basis, 0, constraint);
                for (j, x) in (64 * chunk..).zip(proportions.chunks_mut(k)) {
                    solvers
                        .prepare_solver(self.missing_by_column.get(j))
                        .solve(methylomes.products.column(j), x);
                }
                Ok(())
            },
        )?;
        Ok(proportions)
    }

    /// The least-squares methylomes for each set of `proportions`, with the first components fixed
    /// at `known` in its complete rows. All sets use one pass, because memory access is half the
    /// cost. With `skip_products`, the results cannot be passed to [`Self::fit_proportions`].
    pub fn fit_methylomes(
        &self,
        proportions: &[Matrix],
        known: &Matrix,
        skip_products: bool,
        job: &Job,
    ) -> Result<Vec<Methylomes>> {
        let sets: Vec<_> = proportions.iter().map(|set| self.build_design(set)).collect();
        let partials = job.map(partition_range(self.y.nrows(), TILE_HEIGHT), |partition| {
            let fit_design =
                |design| self.fit_partition(partition.clone(), design, known, skip_products, job);
            sets.iter().map(fit_design).collect::<Result<Vec<_>>>()
        })?;
        job.map(sets.iter().enumerate(), |(set, design)| {
            let (k, partials) =
                (design.basis.column_count(), partials.iter().map(|results| &results[set]));
            let objective: f64 = partials.clone().map(|partial| partial.objective).sum();
            Ok(Methylomes {
                values: Matrix::concat_rows(partials.clone().flat_map(|partial| &partial.tiles), k),
                objective: f64::max(self.sum_of_squares + objective, 0.0),
                products: self.sum_partial_products(k, partials.map(|partial| &partial.products)),
            })
        })
    }

    /// The least-squares methylomes for final `proportions`, without their products.
    pub fn project_rows(&self, proportions: &Matrix, job: &Job) -> Result<Methylomes> {
        let proportions = std::slice::from_ref(proportions);
        Ok(self.fit_methylomes(proportions, &Matrix::default(), true, job)?.remove(0))
    }

    fn build_design(&self, proportions: &Matrix) -> ProportionDesign {
        let mut weights = Matrix::zeros(proportions.nrows(), self.distinct.ncols());
        for (j, &index) in self.distinct_indices.iter().enumerate() {
            add_scaled(weights.column_mut(index), 1.0, proportions.column(j));
        }
        ProportionDesign { basis: Basis::new(proportions.transpose()), weights }
    }

    fn fit_partition(
        &self,
        partition: Range<usize>,
        ProportionDesign { basis, weights }: &ProportionDesign,
        known: &Matrix,
        skip_products: bool,
        job: &Job,
    ) -> Result<PartitionFit> {
        let k = basis.column_count();
        // With one component, the solution is the mean of each row.
        let constraint = if k == 1 { Constraint::Unconstrained } else { Constraint::EachAtMostOne };
        let mut solvers = [known.ncols(), 0]
            .map(|fixed_count| MissingDataSolvers::new(basis, fixed_count, constraint));
        let products = Matrix::zeros(k, self.distinct.ncols());
        let mut partial = PartitionFit { tiles: vec![], products, objective: 0.0 };
        for rows in split_into_chunks(partition, TILE_HEIGHT) {
            job.check_cancelled()?;
            let (y, mut tile) =
                (self.distinct.slice_columns(rows.clone()), Matrix::zeros(rows.len(), k));
            let (row_kernel, column_kernel) = self.select_kernels(&rows);
            row_kernel(&mut tile, &y, weights.values());
            let (tile, objective) = self.solve_rows(&tile, rows, known, &mut solvers);
            partial.objective += objective;
            if !skip_products {
                column_kernel(partial.products.values_mut(), &tile.columns(), &y);
            }
            partial.tiles.push(tile);
        }
        Ok(partial)
    }

    /// Returns the methylomes for `tile`, which holds `rows` of `YΩ`, and their term of the
    /// objective.
    fn solve_rows(
        &self,
        tile: &Matrix,
        rows: Range<usize>,
        known: &Matrix,
        [known_solvers, free_solvers]: &mut [MissingDataSolvers; 2],
    ) -> (Matrix, f64) {
        let (k, missing_indices) = (tile.ncols(), &self.missing_by_row[rows.start / TILE_HEIGHT]);
        // Most CpGs are complete and have no active bound. For those, `Gx = b` and the term is
        // `−bᵀx`.
        let mut solved = free_solvers.complete.solve_unconstrained_rows(tile);
        let mut terms = vec![0.0; rows.len()];
        for c in 0..k {
            for ((term, b), &x) in terms.iter_mut().zip(tile.column(c)).zip(solved.column(c)) {
                *term -= if (x > 0.0) & (x < 1.0) { b * x } else { f64::NAN };
            }
        }
        let (mut b, mut x) = (vec![0.0; k], vec![0.0; k]);
        for ((i, row), term) in rows.enumerate().zip(&mut terms) {
            if !term.is_nan() && missing_indices.get(i).is_empty() && known.ncols() == 0 {
                continue;
            }
            tile.copy_row(i, &mut b);
            known.copy_row(row, &mut x[..known.ncols()]);
            let solvers = if x[..known.ncols()].iter().any(|v| v.is_nan()) {
                &mut *free_solvers
            } else {
                &mut *known_solvers
            };
            let fixed_count = solvers.fixed_count;
            let (gram, solver) = solvers.prepare_gram_and_solver(missing_indices.get(i));
            *term = 0.0;
            for j in 0..fixed_count {
                *term += x[j] * (dot(gram.column(j), &x[..fixed_count]) - 2.0 * b[j]);
                add_scaled(&mut b[fixed_count..], -x[j], &gram.column(j)[fixed_count..]);
            }
            solver.solve(&b[fixed_count..], &mut x[fixed_count..]);
            *term += solver.compute_objective(&b[fixed_count..], &x[fixed_count..]);
            solved.set_row(i, &x);
        }
        (solved, terms.iter().sum())
    }
}

/// Returns `methylomes` with each row that has a NaN set to 0, which excludes it from a projection.
fn zero_incomplete_rows(methylomes: &Matrix) -> Matrix {
    let (m, k) = (methylomes.nrows(), methylomes.ncols());
    let complete: Vec<bool> =
        (0..m).map(|i| (0..k).all(|j| !methylomes[(i, j)].is_nan())).collect();
    Matrix::from_fn(m, k, |i, j| if complete[i] { methylomes[(i, j)] } else { 0.0 })
}
