use super::histogram::IntensityHistogram;
use super::idat::{ChannelScan, parse_scan};
use super::noob::compute_truncated_normal_mean;
use super::*;
use crate::algebra::compute_median;
use crate::testing::{assert_close, build_seeded_config};
use proptest::prelude::*;
use std::io::Cursor;

/// Serialises `scan` with its fields in the order that scanners write them.
fn write_idat(scan: &ChannelScan) -> Vec<u8> {
    let means: Vec<u8> = scan.means.iter().flat_map(|mean| mean.to_le_bytes()).collect();
    let encode_string =
        |encode_string: &[u8]| [&[encode_string.len() as u8], encode_string].concat();
    let fields = [
        (1000u16, (scan.addresses.len() as i32).to_le_bytes().to_vec()),
        (102, scan.addresses.iter().flat_map(|address| address.to_le_bytes()).collect()),
        (103, vec![1; means.len()]),
        (104, means),
        (107, vec![9; scan.means.len()]),
        (402, encode_string(&scan.sentrix[0])),
        (404, encode_string(&scan.sentrix[1])),
    ];
    let mut file = [&b"IDAT"[..], &3i64.to_le_bytes(), &7i32.to_le_bytes()].concat();
    let mut offset = 16 + 10 * fields.len();
    for (code, content) in &fields {
        file.extend(code.to_le_bytes().into_iter().chain((offset as u64).to_le_bytes()));
        offset += content.len();
    }
    file.into_iter().chain(fields.into_iter().flat_map(|(_, content)| content)).collect()
}

fn generate_scan() -> impl Strategy<Value = ChannelScan> {
    prop::collection::vec(any::<(u32, u16)>(), 1..40).prop_map(|beads| {
        let (addresses, means) = beads.into_iter().unzip();
        ChannelScan { addresses, means, sentrix: [b"5684819001".to_vec(), b"R01C01".to_vec()] }
    })
}

fn compute_reference_mad(values: &[f64]) -> (f64, f64) {
    let median = compute_median(&mut values.to_vec());
    (
        median,
        1.4826 * compute_median(&mut values.iter().map(|v| (v - median).abs()).collect::<Vec<_>>()),
    )
}

proptest! {
    #![proptest_config(build_seeded_config(300))]

    #[test]
    fn idat_round_trips_and_rejects_any_truncation(
        scan in generate_scan(),
        cut: prop::sample::Index,
    ) {
        let file = write_idat(&scan);
        prop_assert_eq!(parse_scan(&mut Cursor::new(&file)), Ok(scan));
        prop_assert_eq!(
            parse_scan(&mut Cursor::new(&file[..cut.index(file.len())])),
            Err(ArrayError::Truncated)
        );
    }

    #[test]
    fn corrupt_directory_never_yields_wrong_signals(
        scan in generate_scan(),
        index in 0..90usize,
        byte: u8,
    ) {
        let mut file = write_idat(&scan);
        // A field whose code is overwritten with another valid code is undetectable.
        prop_assume!(![102, 104].contains(&byte));
        file[index] = byte;
        if let Ok(read) = parse_scan(&mut Cursor::new(file)) {
            prop_assert!(scan.addresses.starts_with(&read.addresses));
            prop_assert!(scan.means.starts_with(&read.means));
        }
    }

    #[test]
    fn histogram_statistics_match_reference(
        values in prop::collection::vec(prop_oneof![0..9u16, any::<u16>()], 1..60),
    ) {
        let histogram = IntensityHistogram::from_values(values.iter().copied());
        for scale in [|x: f64| x, |x: f64| (x + 0.5).log2()] {
            let scaled: Vec<f64> = values.iter().map(|&x| scale(x.into())).collect();
            let (actual, expected) =
                (histogram.compute_median_and_mad(scale), compute_reference_mad(&scaled));
            assert_close(&[actual.0, actual.1], &[expected.0, expected.1], 1e-10);
        }
        if let Some((location, scale)) = histogram.estimate_huber() {
            let clip_residual =
                |&x: &u16| (f64::from(x) - location).clamp(-1.5 * scale, 1.5 * scale);
            let mean_residual = values.iter().map(clip_residual).sum::<f64>() / values.len() as f64;
            prop_assert!(mean_residual.abs() < 1e-6 * scale);
        }
    }
}

#[test]
fn the_corrected_signal_is_smooth_where_its_formula_changes() {
    let ratio = compute_truncated_normal_mean(-30.0) / compute_truncated_normal_mean(-30.0 + 1e-12);
    assert_close(
        &[ratio, compute_truncated_normal_mean(0.0)],
        &[1.0, (2.0 / std::f64::consts::PI).sqrt()],
        1e-9,
    );
    assert_close(
        &[compute_truncated_normal_mean(-1e6) * 1e6, compute_truncated_normal_mean(9.0)],
        &[1.0, 9.0],
        1e-11,
    );
}
