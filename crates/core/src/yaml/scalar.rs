//! What an unquoted scalar means. Every host is written in Go, so this follows go-yaml.

use super::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// `yes` and `on` are text, and a repeated key is an error.
    Kustomize,
    /// YAML 1.1: `yes` and `on` are booleans, and the last of a repeated key wins.
    Helm,
}

pub fn resolve(text: &str, dialect: Dialect) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Value::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Value::Float(f64::NEG_INFINITY),
        ".nan" | ".NaN" | ".NAN" => Value::Float(f64::NAN),
        _ if dialect == Dialect::Kustomize && is_date(text) => Value::Date(text.into()),
        _ => number(text)
            .or_else(|| if dialect == Dialect::Helm { yaml_1_1_flag(text).map(Value::Bool) } else { None })
            .unwrap_or_else(|| Value::Text(text.into())),
    }
}

/// The boolean that YAML 1.1 makes of `text`.
pub fn yaml_1_1_flag(text: &str) -> Option<bool> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Some(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

fn is_date(text: &str) -> bool {
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let in_range = |part: &str, most: u8| part.len() <= 2 && part.parse().is_ok_and(|n: u8| (1..=most).contains(&n));
    let Some((_, rest)) = text.split_at_checked(4).filter(|(year, _)| digits(year)) else { return false };
    let month_and_day = rest.strip_prefix('-').and_then(|rest| rest.split_once('-'));
    month_and_day.is_some_and(|(month, day)| in_range(month, 12) && in_range(day, 31))
}

fn number(text: &str) -> Option<Value> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '.')) {
        return None;
    }
    let plain = text.replace('_', "");
    let unsigned = plain.strip_prefix(['+', '-']).unwrap_or(&plain);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    let sign = if plain.starts_with('-') { -1 } else { 1 };
    match i64::from_str_radix(digits, radix) {
        Ok(number) if !digits.starts_with(['+', '-']) => Some(Value::Int(sign * number)),
        // Rust would also read `inf` and `nan`.
        _ if unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') => {
            plain.parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Float)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_as_kustomize_does() {
        let read = |text| resolve(text, Dialect::Kustomize);
        for (text, number) in [("0644", 420), ("0o17", 15), ("1_000", 1000), ("0x1F", 31), ("-0b11", -3), ("+1", 1)] {
            assert_eq!(read(text), Value::Int(number), "{text}");
        }
        for (text, number) in [("08", 8.0), ("1.10", 1.1), ("1e3", 1000.0), (".5", 0.5)] {
            assert_eq!(read(text), Value::Float(number), "{text}");
        }
        for text in ["yes", "12:30", "0.14.2", "4Gi", "-inf", "0x", "0x-1", "2024-13-01", "-", "1e999"] {
            assert_eq!(read(text), Value::Text(text.into()), "{text}");
        }
        assert_eq!(read("2024-01-01"), Value::Date("2024-01-01".into()));
    }

    #[test]
    fn helm_has_more_booleans_and_no_dates() {
        assert_eq!(resolve("off", Dialect::Helm), Value::Bool(false));
        assert_eq!(resolve("2024-01-01", Dialect::Helm), Value::Text("2024-01-01".into()));
    }
}
