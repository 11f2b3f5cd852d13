//! Detects non-CpG cytosines in a set of sites from the spacing of their positions.

/// Minimum number of sites for detection; with fewer, a dense CpG island could be a false positive.
const MIN_SITE_COUNT: usize = 200;

/// Returns whether the sorted, distinct `positions` include non-CpG cytosines.
///
/// At about 40% GC content, 85% of cytosines are within four bases of the next, and most runs of
/// adjacent cytosines have odd length. A CpG island reaches that density only if both strands are
/// covered, in which case its runs have even length.
pub fn includes_non_cpgs(positions: &[f64]) -> bool {
    let site_count = positions.len();
    let close_count = positions.array_windows().filter(|[a, b]| b - a <= 4.0).count();
    let runs = positions.chunk_by(|a, b| b - a == 1.0);
    let odd_count = runs.clone().filter(|run| run.len() % 2 == 1).count();
    let run_count = runs.count();
    site_count >= MIN_SITE_COUNT
        && 4 * close_count >= 3 * site_count
        && (site_count / 4..=3 * site_count / 4).contains(&run_count)
        && 5 * odd_count >= 3 * run_count
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn only_sites_outside_cpgs_are_recognised() {
        let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
        let mut simulate = |gc_fraction: f64, strand_coverage: f64, is_cpg_only: bool| {
            let mut draw_base = || rng.random_bool(gc_fraction).then(|| rng.random_bool(0.5));
            let bases: Vec<_> = (0..20_000).map(|_| draw_base()).collect();
            let is_cpg = |start: usize| bases[start..start + 2] == [Some(true), Some(false)];
            let is_site =
                |&i: &usize| is_cpg(i) || is_cpg(i - 1) || (!is_cpg_only && bases[i].is_some());
            let sites =
                (1..bases.len() - 1).filter(is_site).filter(|_| rng.random_bool(strand_coverage));
            includes_non_cpgs(&Vec::from_iter(sites.map(|index| index as f64)))
        };
        for gc_fraction in [0.35, 0.42, 0.55] {
            assert!(simulate(gc_fraction, 1.0, false), "all cytosines at {gc_fraction}");
        }
        // At 75% GC with no depletion of CpGs, the sequence is denser than nearly any island.
        for (gc_fraction, coverage) in
            [(0.42, 1.0), (0.75, 1.0), (0.75, 0.8), (0.75, 0.6), (0.75, 0.3)]
        {
            assert!(!simulate(gc_fraction, coverage, true), "CpGs at {gc_fraction}, {coverage}");
        }
        for step in [1, 2, 3] {
            assert!(!includes_non_cpgs(&Vec::from_iter(
                (0..999).map(|index| f64::from(index * step))
            )));
        }
    }
}
