//! Numbers with units, as people type and read them.

/// Each unit's name and size, from the smallest up.
type Units = [(&'static str, f64)];

const TIMES: &Units = &[
    ("ns", 1e-9),
    ("µs", 1e-6),
    ("ms", 1e-3),
    ("s", 1.0),
    ("min", 60.0),
    ("h", 3600.0),
    ("d", DAY),
];
const SIZES: &Units = &[("B", 1.0), ("kB", 1e3), ("MB", 1e6), ("GB", 1e9), ("TB", 1e12)];
const RATES: &Units =
    &[("bit/s", 1.0), ("kbit/s", 1e3), ("Mbit/s", 1e6), ("Gbit/s", 1e9), ("Tbit/s", 1e12)];
const THROUGHPUTS: &Units = &[
    ("/year", 1.0 / YEAR),
    ("/day", 1.0 / DAY),
    ("/h", 1.0 / 3600.0),
    ("/min", 1.0 / 60.0),
    ("/s", 1.0),
    ("k/s", 1e3),
    ("M/s", 1e6),
];

const DAY: f64 = 86400.0;
const YEAR: f64 = 365.25 * DAY;

/// Reads the number at the start of `text`, and returns it with the unit that follows.
fn split_number(text: &str) -> Option<(f64, &str)> {
    let text = text.trim();
    if text.len() > 64 {
        return None;
    }
    // The longest start that is a number wins, so the `e6` of `1e6` is not taken for a unit.
    for len in (1..=text.len()).rev() {
        if let Some((head, unit)) = text.split_at_checked(len)
            && let Some(value) = power_or_decimal(head)
            && value.is_finite()
        {
            return Some((value, unit.trim()));
        }
    }
    None
}

/// Reads a power such as `2^20` or `2**20`, or else a plain number.
fn power_or_decimal(text: &str) -> Option<f64> {
    let Some((base, exponent)) = text.split_once('^').or_else(|| text.split_once("**")) else {
        return decimal(text);
    };
    let base = decimal(base.trim())?;
    let exponent = decimal(exponent.trim())?;
    Some(base.powf(exponent))
}

/// Reads a number such as `1.5`, `1e6`, `1_000` or `1,000`.
fn decimal(text: &str) -> Option<f64> {
    // Rust's parser would also take a sign, `inf` and `nan`.
    let starts_as_number = text.starts_with(|c: char| c.is_ascii_digit() || c == '.');
    if !starts_as_number || !commas_group_thousands(text) {
        return None;
    }
    text.replace([',', '_'], "").parse().ok()
}

/// Many people write one and a half as `1,5`, so a comma is taken only where it must mark thousands.
fn commas_group_thousands(text: &str) -> bool {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let in_threes = whole.split(',').skip(1).all(|group| group.len() == 3);
    in_threes && !fraction.contains(',') && !text.starts_with("0,")
}

/// Like [`split_number`], but a prefix of the unit, such as `k` or `Mi`, is multiplied in.
///
/// Case does not matter: no count, size or rate is in thousandths, so `m` is mega too.
fn split_scaled_number(text: &str) -> Option<(f64, &str)> {
    let (value, unit) = split_number(text)?;
    let mut letters = unit.chars();
    let power = match letters.next().map(|letter| letter.to_ascii_lowercase()) {
        Some('k') => 1,
        Some('m') => 2,
        Some('g') => 3,
        Some('t') => 4,
        _ => return Some((value, unit)),
    };
    let rest = letters.as_str();
    match rest.strip_prefix('i') {
        Some(rest) => Some((value * 1024f64.powi(power), rest)),
        None => Some((value * 1000f64.powi(power), rest)),
    }
}

/// Reads a count of signatures. 2^64 is taken as 2^64-1, which is the most that a key can make.
pub fn count(text: &str) -> Result<u64, &'static str> {
    const USAGE: &str = "give a whole number from 1 to 2^64, such as 5000, 1e6, 2^20 or 10k";

    // An integer is tried first, because a float drops the last digits of a large number.
    if let Ok(exact @ 1..) = text.trim().parse::<u64>() {
        return Ok(exact);
    }
    let (value, unit) = split_scaled_number(text).ok_or(USAGE)?;
    let is_whole = (value - value.round()).abs() < 1e-6;
    let is_in_range = (1.0..=2f64.powi(64)).contains(&value);
    if unit.is_empty() && is_whole && is_in_range { Ok(value.round() as u64) } else { Err(USAGE) }
}

/// Reads a time, and returns it in seconds.
pub fn time(text: &str) -> Result<f64, &'static str> {
    const USAGE: &str =
        "give a time of at most 1e9 s with its unit, such as 100us, 2.5 ms, 10s or 5min";

    let (value, unit) = split_number(text).ok_or(USAGE)?;
    let unit = unit.to_lowercase();
    let symbol = match unit.as_str() {
        "" if value == 0.0 => "s",
        // The Greek letter mu looks like the micro sign, and is another character.
        "us" | "\u{3bc}s" | "usec" => "µs",
        "msec" => "ms",
        "sec" | "second" | "seconds" => "s",
        "minute" | "minutes" | "mins" => "min",
        "hour" | "hours" => "h",
        "day" | "days" => "d",
        other => other,
    };
    let (_, factor) = TIMES.iter().find(|(name, _)| *name == symbol).ok_or(USAGE)?;
    let seconds = value * factor;
    if seconds <= 1e9 { Ok(seconds) } else { Err(USAGE) }
}

/// Reads a size, and returns it in bytes.
pub fn size(text: &str) -> Result<u64, &'static str> {
    const USAGE: &str = "give a size in bytes, such as 1500, 4kB or 16 KiB";

    let (value, unit) = split_scaled_number(text).ok_or(USAGE)?;
    let is_bytes = matches!(unit.to_lowercase().as_str(), "" | "b" | "byte" | "bytes");
    if is_bytes && value < 1e18 { Ok(value.round() as u64) } else { Err(USAGE) }
}

/// Reads a rate, and returns it in bits a second.
pub fn rate(text: &str) -> Result<f64, &'static str> {
    const USAGE: &str = "give a rate, such as 1Gbit/s, 100 Mbps or 10MB/s";

    let (value, unit) = split_scaled_number(text).ok_or(USAGE)?;
    // In these two, only the capital letter tells bytes from bits.
    if matches!(unit, "B/s" | "Bps") {
        return Ok(value * 8.0);
    }
    match unit.to_lowercase().as_str() {
        "byte/s" | "bytes/s" => Ok(value * 8.0),
        "" | "bit" | "bit/s" | "bits/s" | "b/s" | "bps" => Ok(value),
        _ => Err(USAGE),
    }
}

/// Reads a count of messages in a period, and returns the messages a second. A bare count is for one second.
pub fn throughput(text: &str) -> Result<f64, &'static str> {
    const NO_COUNT: &str =
        "it must start with a count of messages; give one such as 1000, 10k/s or 5/day";
    const OTHER_UNIT: &str =
        "it counts messages, as in 1000/s or 5/day; for the link's speed, use --rate";
    const NO_PERIOD: &str = "the period is unknown; use /s, /min, /h, /day, /week, /month or /year";
    const OUT_OF_RANGE: &str =
        "it is out of range; give from 0.1/year to 1e12/s, or leave the option out";

    let text = text.to_lowercase().replace(" per ", "/");
    let (messages, period) = text.split_once('/').unwrap_or((&text, "s"));
    let (messages, unit) = split_scaled_number(messages).ok_or(NO_COUNT)?;
    if !unit.is_empty() {
        return Err(OTHER_UNIT);
    }
    let seconds = seconds_in(period.trim()).ok_or(NO_PERIOD)?;
    let per_second = messages / seconds;
    if (0.1 / YEAR..=1e12).contains(&per_second) { Ok(per_second) } else { Err(OUT_OF_RANGE) }
}

/// The length of a period that is a unit, such as `day`, or a whole time, such as `10min`.
fn seconds_in(period: &str) -> Option<f64> {
    match period {
        "week" => Some(7.0 * DAY),
        "month" => Some(YEAR / 12.0),
        "year" => Some(YEAR),
        unit if unit.starts_with(char::is_alphabetic) => time(&format!("1 {unit}")).ok(),
        whole_time => time(whole_time).ok(),
    }
}

/// Writes `value` with three digits, in the largest unit that fits, rounded by `round`.
fn show(value: f64, units: &Units, round: fn(f64) -> f64) -> String {
    let (name, factor) = units.iter().rfind(|(_, factor)| value >= *factor).unwrap_or(&units[0]);
    let value = value / factor;
    let decimals = if value < 10.0 {
        2
    } else if value < 100.0 {
        1
    } else {
        0
    };
    let scale = 10f64.powi(decimals as i32);
    format!("{:.decimals$} {name}", round(value * scale) / scale)
}

pub fn show_time(seconds: f64, round: fn(f64) -> f64) -> String {
    show(seconds, TIMES, round)
}

/// A size below 10 kB, as most signatures have, is shown to the byte.
pub fn show_size(bytes: f64, round: fn(f64) -> f64) -> String {
    if bytes < 1e4 { format!("{bytes} B") } else { show(bytes, SIZES, round) }
}

pub fn show_rate(bits: f64) -> String {
    show(bits, RATES, f64::round)
}

pub fn show_throughput(per_second: f64, round: fn(f64) -> f64) -> String {
    show(per_second, THROUGHPUTS, round)
}

/// It is rounded down, so that a key never ends sooner than it says.
pub fn show_lifetime(seconds: f64) -> String {
    if seconds < YEAR {
        show_time(seconds, f64::floor)
    } else if seconds < 1000.0 * YEAR {
        show(seconds, &[("years", YEAR)], f64::floor)
    } else {
        "1000+ years".into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_are_read_as_people_type_them() {
        for text in ["100us", "100 µs", "100\u{3bc}s", "0.1ms", "1e-4 s", " 100_000 NS "] {
            assert!((time(text).unwrap() - 1e-4).abs() < 1e-18, "{text}");
        }
        assert_eq!(["1e6", "1,000,000", "1M", "10^6", "1_000k"].map(count), [Ok(1_000_000); 5]);
        assert_eq!(
            ["2^20", "2**20", "2^64", "9007199254740993"].map(count),
            [1 << 20, 1 << 20, u64::MAX, (1 << 53) + 1].map(Ok)
        );
        assert_eq!(
            ["1Gbit/s", "1 Gbps", "1000Mb/s", "125 MB/s", "1e9", "1G"].map(rate),
            [Ok(1e9); 6]
        );
        assert_eq!(["2048", "2KiB", "2.048 kB", "2^11 bytes"].map(size), [Ok(2048); 4]);
        for text in ["", "-1", "1,5", "1.5", "0", "2^65", "nan", "inf", "1e999", "ten", "1s", "é"]
        {
            assert!(count(text).is_err(), "{text}");
        }
        for text in ["100", "0,100ms", "1e308s", "1 m"] {
            assert!(time(text).is_err(), "{text}");
        }
        assert!(size("1Gbit").is_err());
        assert!(rate("1 s").is_err());
    }

    #[test]
    fn a_throughput_is_read_for_any_period() {
        for text in
            ["1000", "1000/s", "1k/sec", "1,000 / S", "1e3 per second", "60k/min", "10k/10s"]
        {
            assert_eq!(throughput(text), Ok(1000.0), "{text}");
        }
        for text in ["24/day", "24/d", "1/h", "168/week", "730.5/month", "8766/year"] {
            assert_eq!(throughput(text), Ok(1.0 / 3600.0), "{text}");
        }
        for text in [
            "", "/s", "-1", "nan", "1,5/s", "0", "1e13", "5/", "5/m", "5/0s", "0/0s", "5/e3s",
            "5 min",
        ] {
            assert!(throughput(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_throughput_that_is_rounded_down_reads_back_a_little_lower() {
        for per_second in [1.234e-7, 1.234e-4, 0.01234, 0.1234, 12.34, 12_345.0, 1.234e7] {
            let text = show_throughput(per_second, f64::floor);
            let read_back = throughput(&text).unwrap();
            assert!((0.99 * per_second..=per_second).contains(&read_back), "{text}");
        }
    }

    #[test]
    fn a_lifetime_is_rounded_down() {
        let shown = [119.9, 204.8 * DAY, 17.99 * YEAR, 1e20].map(show_lifetime);
        assert_eq!(shown, ["1.99 min", "204 d", "17.9 years", "1000+ years"]);
    }
}
