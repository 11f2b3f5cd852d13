//! The top-ranked CpGs under a per-CpG criterion, computed without storing every score.

use crate::algebra::groups::{GroupStatistics, Groups, PooledStatistics};
use crate::algebra::products::TILE_HEIGHT;
use crate::algebra::simd::{for_each_match, run_vectorized};
use crate::check_count;
use crate::job::partition_range;
use crate::{Job, Result, View};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Criterion {
    /// The difference between a cell type's mean and that of the other samples, among CpGs whose
    /// pooled-variance |t| exceeds `critical`. Two lists per type: hypomethylated, then
    /// hypermethylated.
    Difference { critical: f64 },
    /// As `Difference`, but ranked by absolute difference. One list per type.
    AbsoluteDifference { critical: f64 },
    /// Welch's t statistic of a cell type against the other samples. Two lists per type:
    /// hypermethylated, then hypomethylated.
    Welch,
    /// The one-way ANOVA F statistic over cell types. One list in total.
    Anova,
    /// The gap between the range of a type's samples and that of all others. One list per type.
    Gap,
    /// The difference of two types' means, minus `sd_multiplier` standard deviations within types.
    /// One list for each pair, in the order of R's `dist()`.
    Pairwise { sd_multiplier: f64 },
}

#[derive(Debug, Clone, Copy)]
pub struct Ranking {
    pub criterion: Criterion,
    /// The maximum number of rows in each ranked list.
    pub depth: usize,
    /// The minimum fraction of each type's samples that must be observed in a row.
    pub observed: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RankedRow {
    pub row: usize,
    pub score: f64,
}

/// A top-k buffer: the `depth` highest-scoring rows, plus `entries` that have not been pruned yet.
#[derive(Clone)]
struct TopRows {
    depth: usize,
    min_score: f64,
    entries: Vec<RankedRow>,
}

impl TopRows {
    fn compare_entries(a: &RankedRow, b: &RankedRow) -> std::cmp::Ordering {
        b.score.total_cmp(&a.score).then(a.row.cmp(&b.row))
    }

    fn prune_entries(&mut self) {
        if self.entries.len() > self.depth {
            self.min_score =
                self.entries.select_nth_unstable_by(self.depth - 1, Self::compare_entries).1.score;
            self.entries.truncate(self.depth);
        }
    }
}

impl Criterion {
    fn count_lists(self, type_count: usize) -> usize {
        match self {
            Self::Difference { .. } | Self::Welch => 2 * type_count,
            Self::AbsoluteDifference { .. } | Self::Gap => type_count,
            Self::Anova => 1,
            Self::Pairwise { .. } => type_count * (type_count - 1) / 2,
        }
    }

    /// Calls `emit` with the scores of `tile` for each ranked list in order. A NaN score excludes
    /// the row.
    #[inline(always)]
    fn score_tile(
        self,
        tile: &GroupStatistics,
        pooled: &PooledStatistics,
        mut emit: impl FnMut(&[f64; TILE_HEIGHT]),
    ) {
        let type_count = tile.count.ncols();
        let mut scores = [0.0; TILE_HEIGHT];
        match self {
            Self::Anova => {
                (0..TILE_HEIGHT).for_each(|i| scores[i] = pooled.f_statistic(i, type_count));
                emit(&scores);
            }
            Self::Pairwise { sd_multiplier } => {
                let margins: [f64; TILE_HEIGHT] = std::array::from_fn(|i| {
                    sd_multiplier
                        * (pooled.within[i] / (pooled.count[i] - type_count as f64)).sqrt()
                });
                for (g, h) in crate::algebra::list_pairs(type_count) {
                    let (a, b) = (tile.get_group_moments(g).1, tile.get_group_moments(h).1);
                    (0..TILE_HEIGHT).for_each(|i| scores[i] = (a[i] - b[i]).abs() - margins[i]);
                    emit(&scores);
                }
            }
            Self::Gap => (0..type_count).for_each(|g| {
                score_gaps(tile, g, &mut scores);
                emit(&scores);
            }),
            Self::Welch | Self::Difference { .. } | Self::AbsoluteDifference { .. } => {
                for g in 0..type_count {
                    self.score_contrast(tile, pooled, g, &mut scores);
                    emit(&scores);
                    if !matches!(self, Self::AbsoluteDifference { .. }) {
                        scores.iter_mut().for_each(|score| *score = -*score);
                        emit(&scores);
                    }
                }
            }
        }
    }

    /// Writes to `scores` the one-versus-rest score of type `g` for each row of `tile`.
    #[inline(always)]
    fn score_contrast(
        self,
        tile: &GroupStatistics,
        pooled: &PooledStatistics,
        g: usize,
        scores: &mut [f64; TILE_HEIGHT],
    ) {
        let (count, mean, squares) = tile.get_group_moments(g);
        for i in 0..TILE_HEIGHT {
            let (type_size, total, others) =
                (count[i], pooled.count[i], pooled.count[i] - count[i]);
            let difference = if pooled.between[i] > 0.0 {
                (mean[i] - pooled.mean[i]) * (total / others)
            } else {
                f64::NAN
            };
            let explained = difference * difference * (type_size * others / total);
            let others_squares =
                (pooled.within[i] - squares[i]) + f64::max(pooled.between[i] - explained, 0.0);
            let is_significant = |critical: f64| {
                explained * (total - 2.0) > critical * critical * (squares[i] + others_squares)
            };
            scores[i] = match self {
                Self::Difference { critical } if is_significant(critical) => -difference,
                Self::AbsoluteDifference { critical } if is_significant(critical) => {
                    difference.abs()
                }
                Self::Welch => {
                    let variance = squares[i] / (type_size * (type_size - 1.0))
                        + others_squares / (others * (others - 1.0));
                    difference / variance.sqrt()
                }
                _ => f64::NAN,
            };
        }
    }
}

#[inline(always)]
fn score_gaps(tile: &GroupStatistics, g: usize, scores: &mut [f64; TILE_HEIGHT]) {
    let (mut min, mut max) = ([f64::INFINITY; TILE_HEIGHT], [f64::NEG_INFINITY; TILE_HEIGHT]);

    for (low, high) in (0..tile.count.ncols()).filter(|&h| h != g).map(|h| tile.get_group_range(h))
    {
        for i in 0..TILE_HEIGHT {
            min[i] = min[i].min(low[i]);
            max[i] = max[i].max(high[i]);
        }
    }
    let (low, high) = tile.get_group_range(g);
    for i in 0..TILE_HEIGHT {
        let constant = min[i] == high[i] && max[i] == low[i];
        scores[i] = if constant { f64::NAN } else { f64::max(low[i] - max[i], min[i] - high[i]) };
    }
}

/// Returns the ranked lists of `criterion`, each in descending score order with at most `depth`
/// rows and ties broken by row index. A row of `betas` is included if `is_eligible` accepts it and
/// each cell type has at least two non-missing values, which are at least the fraction `observed`
/// of its samples.
pub fn rank_cpgs(
    betas: &View,
    groups: &Groups,
    Ranking { criterion, depth, observed }: Ranking,
    is_eligible: impl Fn(usize) -> bool + Sync,
    job: &Job,
) -> Result<Vec<Vec<RankedRow>>> {
    groups.check_sample_count(betas)?;
    check_count("depth", depth, 1..=usize::MAX)?;
    check_count("groups.len", groups.len(), 2..=usize::MAX)?;
    let empty = vec![
        TopRows { depth, min_score: f64::NEG_INFINITY, entries: vec![] };
        criterion.count_lists(groups.len())
    ];
    let min_counts: Vec<f64> = groups
        .members
        .iter()
        .map(|m| (observed * m.len() as f64).max(m.len().min(2) as f64))
        .collect();
    let visit_tile = |lists: &mut Vec<TopRows>, tile: &GroupStatistics| {
        run_vectorized(
            #[inline(always)]
            || {
                let (pooled, mut lists) = (tile.pool_groups(), lists.iter_mut());
                criterion.score_tile(tile, &pooled, |scores| {
                    let Some(list) = lists.next() else { return };
                    let min_score = list.min_score;
                    for_each_match(
                        &scores[..tile.rows.len()],
                        |score| score > min_score,
                        |i| {
                            let row = tile.rows.start + i;
                            let has_min_count =
                                |(g, &min): (usize, &f64)| tile.count[(i, g)] >= min;
                            if is_eligible(row) && min_counts.iter().enumerate().all(has_min_count)
                            {
                                list.entries.push(RankedRow { row, score: scores[i] });
                            }
                        },
                    );
                    if list.entries.len() > 2 * depth {
                        list.prune_entries();
                    }
                });
            },
        );
    };
    let parts = job.map(partition_range(betas.nrows(), TILE_HEIGHT), |row_range| {
        let mut lists = empty.clone();
        GroupStatistics::for_each_tile(betas, groups, row_range, job, |tile| {
            visit_tile(&mut lists, tile)
        })
        .map(|()| lists)
    })?;
    job.map(empty.into_iter().enumerate(), |(l, mut list)| {
        list.entries = parts.iter().flat_map(|part| &part[l].entries).copied().collect();
        list.prune_entries();
        list.entries.sort_unstable_by(TopRows::compare_entries);
        Ok(list.entries)
    })
}
