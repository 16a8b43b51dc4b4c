//! Metrics, tests and corrections, all in `f64`.

pub mod cluster;
pub mod components;
pub mod contrast;
pub mod dip;
pub mod height;
pub mod hypothesis;
pub mod matching;
pub mod metrics;
pub mod signs;
mod thresholds;

pub use thresholds::Thresholds;

/// The mean of the values that are not NaN; NaN if there are none.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let present = values.into_iter().filter(|value| !value.is_nan());
    let (count, sum) = present.fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    sum / count
}

/// The sample variance (over n - 1).
pub fn variance(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied());
    values.iter().map(|value| (value - centre).powi(2)).sum::<f64>()
        / (values.len() as f64 - 1.0).max(0.0)
}

/// Pearson's r, `cov(x, y) / sqrt(var(x) var(y))`; NaN if either side is constant.
pub fn correlation(x: &[f64], y: &[f64]) -> f64 {
    let mean_x = mean(x.iter().copied());
    let mean_y = mean(y.iter().copied());
    let product = mean(x.iter().zip(y).map(|(x, y)| (x - mean_x) * (y - mean_y)));
    let count = x.len() as f64;
    product * count / (count - 1.0) / (variance(x) * variance(y)).sqrt()
}

/// Spearman's correlation, over the pairs in which neither value is NaN.
pub fn rank_correlation(x: &[f64], y: &[f64]) -> f64 {
    let complete = positions_where(x.iter().zip(y), |(x, y)| !x.is_nan() && !y.is_nan());
    correlation(&ranks(&pick(x, &complete)), &ranks(&pick(y, &complete)))
}

/// From the greatest value down; ties share their mean rank.
fn ranks(values: &[f64]) -> Vec<f64> {
    let mut ranks = vec![0.0; values.len()];
    let mut before = 0;
    for tied in largest_first(values).chunk_by(|&a, &b| values[a] == values[b]) {
        for &position in tied {
            ranks[position] = before as f64 + (tied.len() + 1) as f64 / 2.0;
        }
        before += tied.len();
    }
    ranks
}

/// The quantile of the values that are not NaN, interpolated as NumPy does.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    sorted.sort_by(f64::total_cmp);
    let Some(last) = sorted.len().checked_sub(1) else { return f64::NAN };
    let place = share * last as f64;
    let low = sorted[place.floor() as usize];
    let high = sorted[place.ceil() as usize];
    low + (high - low) * place.fract()
}

/// Positions from the greatest value down; ties keep their order, and NaNs come last.
pub fn largest_first(values: &[f64]) -> Vec<usize> {
    let key = |row: usize| if values[row].is_nan() { f64::NEG_INFINITY } else { values[row] };
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| key(b).total_cmp(&key(a)));
    order
}

/// The values at these positions, in the order given.
pub fn pick<T: Clone>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row].clone()).collect()
}

/// The positions of the values that pass the test.
pub fn positions_where<T>(
    values: impl IntoIterator<Item = T>,
    test: impl Fn(T) -> bool,
) -> Vec<usize> {
    values
        .into_iter()
        .enumerate()
        .filter_map(|(position, value)| test(value).then_some(position))
        .collect()
}
