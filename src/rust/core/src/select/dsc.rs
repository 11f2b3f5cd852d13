//! The Modified DSC: the minimum distance between two types' centroids, divided by the minimum over
//! types of the mean distance from a sample to its centroid.

use crate::algebra::groups::{Groups, summarise_rows};
use crate::algebra::list_pairs;
use crate::algebra::products::TILE_HEIGHT;
use crate::algebra::simd::sum_observed;
use crate::check_count;
use crate::job::split_into_chunks;
use crate::{Job, Matrix, Result, View};
use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Distance {
    Euclidean,
    Manhattan,
}

impl Distance {
    #[inline(always)]
    fn compute_term(self, difference: f64) -> f64 {
        match self {
            Self::Euclidean => difference * difference,
            Self::Manhattan => difference.abs(),
        }
    }

    #[inline(always)]
    pub(super) fn convert_sum(self, sum: f64) -> f64 {
        match self {
            Self::Euclidean => sum.sqrt(),
            Self::Manhattan => sum,
        }
    }
}

/// Each CpG's contribution to every distance. A library's distances are sums over its rows.
pub(super) struct DistanceTerms {
    /// A CpG × sample matrix of the terms of each sample's distance from its centroid. The columns
    /// are grouped by cell type.
    pub samples: Matrix,
    pub types: Vec<Range<usize>>,
    pub centroids: Matrix,
    pub distance: Distance,
}

impl DistanceTerms {
    /// Computes the terms from `betas`. Only types with at least `min_replicates` samples are
    /// included in the denominator. A missing term is imputed with its type's mean, and a CpG
    /// missing in all samples of a type contributes 0.
    pub fn new(
        betas: &View,
        groups: &Groups,
        distance: Distance,
        min_replicates: usize,
        job: &Job,
    ) -> Result<Self> {
        let statistics = summarise_rows(betas, groups, job)?;
        let mut centroids = Matrix::from_view(&statistics.means());
        let (mut kept, mut types) = (vec![], vec![]);
        for (g, members) in
            groups.members.iter().enumerate().filter(|(_, m)| m.len() >= min_replicates)
        {
            types.push(kept.len()..kept.len() + members.len());
            kept.extend(members.iter().map(|&j| (j, g)));
        }
        check_count("groups.len", groups.len(), 2..=usize::MAX)?;
        check_count("replicated_type_count", types.len(), 1..=usize::MAX)?;
        let mut samples = Matrix::from_fn(betas.nrows(), kept.len(), |cpg, t| {
            distance.compute_term(betas.column(kept[t].0)[cpg] - centroids[(cpg, kept[t].1)])
        });
        let mut terms = vec![0.0; kept.len()];
        for cpg in
            (0..betas.nrows()).filter(|&i| statistics.observed_counts()[i] < betas.ncols() as f64)
        {
            samples.copy_row(cpg, &mut terms);
            if (0..groups.len()).any(|g| centroids[(cpg, g)].is_nan()) {
                terms.fill(0.0);
                centroids.set_row(cpg, &vec![0.0; groups.len()]);
            }
            types.iter().for_each(|samples| fill_with_mean(&mut terms[samples.clone()]));
            samples.set_row(cpg, &terms);
        }
        Ok(Self { samples, types, centroids, distance })
    }

    /// Returns a function from a CpG index to its term in the distance between centroids `g` and
    /// `h`.
    #[inline(always)]
    pub fn build_pair_term(&self, (g, h): (usize, usize)) -> impl Fn(usize) -> f64 {
        let (g, h) = (self.centroids.column(g), self.centroids.column(h));
        move |cpg| self.distance.compute_term(g[cpg] - h[cpg])
    }

    /// Returns the mean distance of one cell type's `samples` from their centroid. `sum` maps a
    /// sample index to its sum of terms.
    #[inline(always)]
    pub fn compute_mean_distance(&self, samples: &Range<usize>, sum: impl Fn(usize) -> f64) -> f64 {
        samples.clone().map(|t| self.distance.convert_sum(sum(t))).sum::<f64>()
            / samples.len() as f64
    }
}

fn fill_with_mean(terms: &mut [f64]) {
    let observed = terms.iter().filter(|term| !term.is_nan());
    let mean = observed.clone().sum::<f64>() / observed.count() as f64;
    terms.iter_mut().filter(|term| term.is_nan()).for_each(|term| *term = mean);
}

/// Computes the Modified DSC over all rows of `betas`.
pub fn compute_modified_dsc(
    betas: &View,
    groups: &Groups,
    distance: Distance,
    job: &Job,
) -> Result<f64> {
    let compute_tile_terms =
        |rows| DistanceTerms::new(&betas.slice_rows(rows), groups, distance, 1, job);
    betas.validate(job)?;
    let layout = compute_tile_terms(0..0)?;
    let parts = job.map(split_into_chunks(0..betas.nrows(), TILE_HEIGHT), |rows| {
        let (count, terms) = (rows.len(), compute_tile_terms(rows)?);
        let samples = terms.samples.columns().into_iter().map(sum_observed);
        let pairs =
            list_pairs(groups.len()).map(|pair| (0..count).map(terms.build_pair_term(pair)).sum());
        Ok(samples.chain(pairs).collect::<Vec<f64>>())
    })?;
    let sum_chunks = |t: usize| parts.iter().map(|part| part[t]).sum::<f64>();
    let between =
        (layout.samples.ncols()..).zip(list_pairs(groups.len())).map(|(t, _)| sum_chunks(t));
    let within =
        layout.types.iter().map(|samples| layout.compute_mean_distance(samples, sum_chunks));
    Ok(distance.convert_sum(between.fold(f64::INFINITY, f64::min))
        / within.fold(f64::INFINITY, f64::min))
}
