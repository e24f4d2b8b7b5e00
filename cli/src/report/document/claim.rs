//! `LEFT < RIGHT`: what the prose says, in a form that can be checked.

use super::studies::Studies;
use crate::report::compare::Reading;

/// A number, a figure, or `N * FIGURE`. It has no value if nothing was measured, and then no claim about it holds.
struct Side {
    text: String,
    value: Option<f64>,
}

/// Gives a sentence for each pair of figures that contradicts the claim. The error is for a claim that makes no sense.
pub(super) fn contradictions(claim: &str, studies: &Studies) -> Result<Vec<String>, String> {
    let words: Vec<&str> = claim.split_whitespace().collect();
    let [left, relation, right @ ..] = &words[..] else { return Err("write a claim as LEFT < RIGHT".to_owned()) };
    let holds: fn(&f64, &f64) -> bool = match *relation {
        "<" => f64::lt,
        "<=" => f64::le,
        "=" => f64::eq,
        ">=" => f64::ge,
        ">" => f64::gt,
        other => return Err(format!("`{other}` is not one of <, <=, =, >= and >")),
    };
    let (lefts, rights) = (sides(&[left], studies)?, sides(right, studies)?);
    let pairs = lefts.iter().flat_map(|left| rights.iter().map(move |right| (left, right)));
    let false_ones = pairs.filter(|(left, right)| !left.value.zip(right.value).is_some_and(|(a, b)| holds(&a, &b)));
    Ok(false_ones.map(|(left, right)| format!("it is false that {} {relation} {}", left.text, right.text)).collect())
}

fn sides(words: &[&str], studies: &Studies) -> Result<Vec<Side>, String> {
    let (factor, prefix, address) = match *words {
        [word] if word.parse::<f64>().is_ok() => {
            return Ok(vec![Side { text: word.to_owned(), value: word.parse().ok() }]);
        }
        [address] => (1.0, String::new(), address),
        [factor, "*", address] => {
            (factor.parse().map_err(|_| format!("`{factor}` is not a number"))?, format!("{factor} * "), address)
        }
        _ => return Err("a side of a claim is a number, a figure, or N * FIGURE".to_owned()),
    };
    let side = |(address, reading): (String, Reading)| Side {
        text: format!("{prefix}{address} ({})", reading.brief()),
        value: reading.value().map(|(value, _)| value * factor),
    };
    Ok(studies.read_all(address)?.into_iter().map(side).collect())
}
