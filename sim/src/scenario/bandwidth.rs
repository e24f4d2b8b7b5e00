use std::fmt::{self, Display};
use std::num::NonZero;
use std::str::FromStr;

const PREFIXES: [(&str, u64); 5] =
    [("T", 1_000_000_000_000), ("G", 1_000_000_000), ("M", 1_000_000), ("k", 1_000), ("", 1)];

/// The speed of a link, written as `1Gbit/s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bandwidth(NonZero<u64>);

impl Bandwidth {
    /// `None` for zero.
    pub fn from_bits_per_second(bits: u64) -> Option<Self> {
        NonZero::new(bits).map(Self)
    }

    /// How many bits pass in a second.
    pub fn bits_per_second(self) -> u64 {
        self.0.get()
    }
}

impl Display for Bandwidth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = self.bits_per_second();
        let (prefix, size) = PREFIXES.into_iter().find(|&(_, size)| bits.is_multiple_of(size)).unwrap_or(("", 1));
        write!(f, "{}{prefix}bit/s", bits / size)
    }
}

impl FromStr for Bandwidth {
    type Err = String;

    /// Only `bit` is a unit, since `Mb` and `MB` are too often taken for each other.
    fn from_str(text: &str) -> Result<Self, String> {
        let bits = bits_per_second(&text.to_ascii_lowercase().replace(' ', ""));
        let bits = bits.ok_or_else(|| format!("{text:?} is not a bandwidth such as \"1Gbit/s\" or \"2.5Mbit/s\""))?;
        Self::from_bits_per_second(bits)
            .ok_or_else(|| "a bandwidth is at least 1bit/s: leave it out for no limit".to_owned())
    }
}

fn bits_per_second(text: &str) -> Option<u64> {
    let amount = text.strip_suffix("bit/s")?;
    let (number, size) = PREFIXES
        .into_iter()
        .find_map(|(prefix, size)| Some((amount.strip_suffix(&prefix.to_ascii_lowercase())?, size)))?;
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits = [whole, fraction].concat();
    let digits: u128 = digits.parse().ok().filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()))?;
    (digits.checked_mul(size.into())? / 10u128.checked_pow(fraction.len().try_into().ok()?)?).try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_read_in_any_spelling_and_written_in_one() {
        for (text, plain) in
            [("1Gbit/s", "1Gbit/s"), ("2.5 mbit/s", "2500kbit/s"), ("1000000bit/s", "1Mbit/s"), ("7bit/s", "7bit/s")]
        {
            assert_eq!(text.parse::<Bandwidth>().unwrap().to_string(), plain);
        }
        for text in ["", "1000", "1MB/s", "Gbit/s", "-1bit/s", "0Gbit/s", "0.1bit/s", "1.2.3bit/s", "99999999Tbit/s"] {
            assert!(text.parse::<Bandwidth>().is_err(), "{text}");
        }
    }
}
