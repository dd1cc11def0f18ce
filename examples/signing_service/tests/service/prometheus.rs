//! A strict reader of Prometheus' text format 0.0.4, for counters and gauges with one label.

use std::collections::{HashMap, HashSet};

use crate::process::Service;

/// The value of each sample, by its name and label, such as `name{label="value"}`.
pub fn scrape(service: &Service) -> HashMap<String, f64> {
    let response = service.connect().get("/metrics");
    assert!(response.headers["content-type"].starts_with("text/plain; version=0.0.4"));
    let text = response.text();
    assert!(text.starts_with("# HELP ") && text.ends_with('\n'));
    assert!(!text.contains(['\r', '\\']));

    let mut names = HashSet::new();
    let mut samples = HashMap::new();
    for group in text.split("# HELP ").skip(1) {
        let mut lines = group.lines();
        let (name, _help) = lines.next().unwrap().split_once(' ').unwrap();
        assert!(is_name(name), "{name}");
        assert!(names.insert(name), "{name} has two groups");
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        assert_eq!(lines.next().unwrap(), format!("# TYPE {name} {kind}"));
        for line in lines {
            let (series, value) = line.split_once(' ').unwrap();
            check_series(name, series);
            let earlier = samples.insert(series.to_owned(), value.parse().unwrap());
            assert_eq!(earlier, None, "{series} has two samples");
        }
    }
    samples
}

fn check_series(name: &str, series: &str) {
    let (sample_name, label) = series.split_once('{').unwrap();
    let (label_name, label_value) = label.strip_suffix("\"}").unwrap().split_once("=\"").unwrap();
    assert_eq!(sample_name, name, "a sample is outside its group");
    assert!(is_name(label_name) && !label_value.contains('"'), "{series}");
}

fn is_name(text: &str) -> bool {
    let starts_well = text.starts_with(|c: char| c.is_ascii_alphabetic());
    starts_well && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
