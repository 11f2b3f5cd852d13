//! A fast path for unsigned decimals of up to 15 digits, which reads a file about 20% faster than
//! `fast_float2`. The significand and the power of ten are exact in f64, so the quotient is
//! correctly rounded.

const POWERS_OF_TEN: [u64; 17] = {
    let (mut powers, mut exponent) = ([1; 17], 1);
    while exponent < powers.len() {
        (powers[exponent], exponent) = (10 * powers[exponent - 1], exponent + 1);
    }
    powers
};

/// Returns the value and the count of up to eight digits at `text[start]`. The code is branchless
/// because a branch on the digit count would be mispredicted.
#[inline(always)]
fn parse_word(text: &[u8], start: usize) -> Option<(u64, usize)> {
    const ONES: u64 = u64::MAX / 0xff;
    let word = u64::from_le_bytes(*text.get(start..)?.first_chunk()?) ^ (ONES * 0x30);
    let count = ((word.wrapping_add(ONES * 0x76) | word) & (ONES * 0x80)).trailing_zeros() / 8;
    // Each multiplication merges adjacent digit groups, into groups of 2, 4 and then 8 digits.
    let word = word.unbounded_shl(64 - 8 * count);
    let word = (word.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let word = (word.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some((word.wrapping_mul(10_000 << 32 | 1) >> 32, count as usize))
}

#[inline(always)]
fn parse_digits(text: &[u8], start: usize) -> Option<(u64, usize)> {
    let (high, count) = parse_word(text, start)?;
    if count < 8 {
        return Some((high, count));
    }
    let (low, count) = parse_word(text, start + 8)?;
    Some((high * POWERS_OF_TEN[count] + low, 8 + count))
}

#[inline(always)]
fn parse_short_decimal(text: &[u8]) -> Option<(f64, usize)> {
    let is_fraction = text.starts_with(b"0.");
    let (integer, count) = if is_fraction { (0, 1) } else { parse_digits(text, 0)? };
    let (mut value, mut length, mut digit_count) = (integer as i64 as f64, count, count);
    if *text.get(count)? == b'.' {
        let (decimals, decimal_count) = parse_digits(text, count + 1)?;
        let scale = POWERS_OF_TEN[decimal_count];
        value =
            integer.wrapping_mul(scale).wrapping_add(decimals) as i64 as f64 / scale as i64 as f64;
        length += 1 + decimal_count;
        digit_count += decimal_count;
    }
    let is_short = count > 0 && digit_count < 16 + usize::from(is_fraction);
    (is_short && text.get(length)? | 0x20 != b'e').then_some((value, length))
}

/// Parses the number at the start of `text`, and returns its value and its length in bytes.
#[inline(always)]
pub(super) fn parse_prefix(text: &[u8]) -> Option<(f64, usize)> {
    parse_short_decimal(text).or_else(|| fast_float2::parse_partial(text).ok())
}
