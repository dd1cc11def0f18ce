//! The least latency of a Winternitz signature with uniform digits. The module above derives it.

use core::f64::consts::LN_2;

use super::Link;
use crate::error::{Result, Rule};

/// A lower bound on the mean latency, over every w from 2 up, whole or not.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bound {
    /// The least mean latency, in seconds.
    pub latency: f64,
    /// The length of a chain at which it is reached.
    pub w: f64,
}

impl Bound {
    /// The bound for messages of `message_len` bytes and nodes of `n` bytes, where a step along a
    /// chain costs the verifier at least `step` seconds.
    pub fn new(link: &Link, message_len: u64, n: usize, step: f64) -> Result<Self> {
        link.check()?;
        if !(step > 0.0 && step.is_finite()) {
            return Err(Rule::StepTime.into());
        }
        let byte_time = 8.0 / link.rate * f64::from(link.mtu) / f64::from(link.mtu - link.overhead);
        let node_time = n as f64 * byte_time;

        let ln_w = best_ln_w(node_time, step);
        let w = ln_w.exp();
        let chains = 8.0 * n as f64 * LN_2 / ln_w;
        // Each chain puts one node on the wire, and the verifier walks half of it on average.
        let chain_time = node_time + step * (w - 1.0) / 2.0;
        let latency = link.delay + message_len as f64 * byte_time + chains * chain_time;
        Ok(Self { latency, w })
    }
}

/// The logarithm of the w that gives the least latency.
///
/// With x = ln w, the latency's derivative is zero where (x - 1) e^x = 2 node_time / step_time - 1.
/// The left side rises with x, so bisection finds the solution.
fn best_ln_w(node_time: f64, step_time: f64) -> f64 {
    let target = 2.0 * node_time / step_time - 1.0;
    let mut low = LN_2;
    // A little above this, e^x overflows an `f64`.
    let mut high = 700.0;
    for _ in 0..64 {
        let x = f64::midpoint(low, high);
        if (x - 1.0) * x.exp() < target {
            low = x;
        } else {
            high = x;
        }
    }
    low
}
