//! The similarity of each sorted sample to the other cell types, for detecting mislabelled samples.

use crate::algebra::groups::{Groups, summarise_rows};
use crate::{Job, Matrix, Result, View};

/// The minimum difference between two types' means for a CpG to count as a marker.
const MIN_MARKER_DIFFERENCE: f64 = 0.2;
/// The minimum marker count for a pair of cell types. A smaller set of markers may be due to
/// sampling noise or to one donor's genotype.
const MIN_MARKER_COUNT: f64 = 10.0;

/// Returns a sample × cell type matrix of each sample's projection on the line from the
/// leave-one-out mean of its labelled type (0) to the mean of the column's type (1), at that pair's
/// marker CpGs. NaN if there are fewer than `MIN_MARKER_COUNT` markers.
pub fn compute_type_similarity(betas: &View, groups: &Groups, job: &Job) -> Result<Matrix> {
    let summary = summarise_rows(betas, groups, job)?;
    let (means, k) = (summary.means(), groups.len());
    // Require complete rows, because the leave-one-out mean assumes no missing values.
    let is_informative = |&i: &usize| {
        summary.maximum()[i] - summary.minimum()[i] > MIN_MARKER_DIFFERENCE
            && summary.f_statistic()[i] > 2.0
            && summary.observed_counts()[i] == betas.ncols() as f64
    };
    let rows: Vec<usize> = (0..betas.nrows()).filter(is_informative).collect();
    let means = Matrix::from_fn(k, rows.len(), |g, r| means.column(g)[rows[r]]);
    let samples = groups
        .members
        .iter()
        .enumerate()
        .flat_map(|(g, members)| members.iter().map(move |&j| (j, g)));
    let projections =
        job.map(samples, |(j, g)| {
            let size = groups.members[g].len() as f64;
            let (mut products, mut squared_norms, mut marker_counts) =
                (vec![0.0; k], vec![0.0; k], vec![0.0; k]);
            for (r, &i) in rows.iter().enumerate() {
                let value = betas.column(j)[i];
                let leave_one_out_mean = (size * means[(g, r)] - value) / (size - 1.0);
                for (h, mean) in means.column(r).iter().enumerate() {
                    let direction = if (mean - leave_one_out_mean).abs() > MIN_MARKER_DIFFERENCE {
                        mean - leave_one_out_mean
                    } else {
                        0.0
                    };
                    products[h] += direction * (value - leave_one_out_mean);
                    squared_norms[h] += direction * direction;
                    marker_counts[h] += f64::from(direction != 0.0);
                }
            }
            let has_enough_markers = |h: usize| h != g && marker_counts[h] >= MIN_MARKER_COUNT;
            Ok((
                j,
                (0..k)
                    .map(|h| {
                        if has_enough_markers(h) {
                            products[h] / squared_norms[h]
                        } else {
                            f64::NAN
                        }
                    })
                    .collect::<Vec<_>>(),
            ))
        })?;
    let mut table = Matrix::zeros(betas.ncols(), k);
    projections.iter().for_each(|(j, row)| table.set_row(*j, row));
    Ok(table)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_close;

    #[test]
    fn similarity_equals_the_contaminating_fraction() {
        let level = [0.1, 0.1, 0.1 + 0.25 * 0.8, 0.9, 0.9, 0.9];
        let betas = Matrix::from_fn(20, 6, |_, j| level[j]);
        let groups = Groups::new(&[0, 0, 0, 1, 1, 1]).unwrap();
        let similarity = compute_type_similarity(&betas.view(), &groups, &Job::default()).unwrap();
        assert_close(&[similarity[(2, 1)], similarity[(4, 0)]], &[0.25, 0.0], 1e-12);
        assert!(similarity[(2, 0)].is_nan());
    }
}
