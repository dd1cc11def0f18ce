//! What wolfBoot's `.config` must say of a key.

use winterleaf::Params;

use crate::framing::Sizes;

pub fn settings(params: Params) -> Vec<String> {
    let mut lines = match params {
        Params::Lms(set) => vec![
            "SIGN=LMS".into(),
            format!("LMS_LEVELS={}", set.levels().len()),
            format!("LMS_HEIGHT={}", set.levels()[0].height()),
            format!("LMS_WINTERNITZ={}", set.levels()[0].w()),
        ],
        _ => vec!["SIGN=XMSS".into(), format!("XMSS_PARAMS='{params}'")],
    };
    let signature = Sizes::written(params).signature;
    lines.push(format!("IMAGE_SIGNATURE_SIZE={signature}"));
    // Its documents give the header twice the signature's size. A power of two also keeps the
    // vector table that follows it aligned.
    lines.push(format!("IMAGE_HEADER_SIZE={}", (2 * signature).next_power_of_two()));
    lines
}
