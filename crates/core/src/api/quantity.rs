//! Kubernetes quantities, exactly enough to compare and add.

use crate::yaml::{Node, Value};

const UNITS: [(&str, f64); 16] = [
    ("", 1.0),
    ("n", 1e-9),
    ("u", 1e-6),
    ("m", 1e-3),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
    ("E", 1e18),
    ("Ki", (1u64 << 10) as f64),
    ("Mi", (1u64 << 20) as f64),
    ("Gi", (1u64 << 30) as f64),
    ("Ti", (1u64 << 40) as f64),
    ("Pi", (1u64 << 50) as f64),
    ("Ei", (1u64 << 60) as f64),
];

/// A quantity in thousandths, the finest that a container's resources keep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Amount(pub u128);

fn split(text: &str) -> (&str, &str) {
    let text = text.strip_prefix('+').unwrap_or(text);
    text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()))
}

impl Amount {
    /// `None` for a negative quantity, which no field of a pod takes.
    pub fn parse(text: &str) -> Option<Self> {
        let (number, unit) = split(text);
        let scale = match UNITS.iter().find(|(name, _)| *name == unit) {
            Some((_, scale)) => *scale,
            None => 10f64.powi(unit.strip_prefix(['e', 'E'])?.parse().ok()?),
        };
        let thousandths = number.parse::<f64>().ok()? * scale * 1000.0;
        thousandths.is_finite().then(|| Self(thousandths.round() as u128))
    }

    /// A manifest may have one as a number.
    pub fn of(node: &Node) -> Option<Self> {
        match node.value {
            Value::Float(number) => Self::parse(&number.to_string()),
            _ => Self::parse(&node.to_text()?),
        }
    }

    /// For people: bytes in Mi or Gi, and anything else as a count.
    pub fn shown(self, resource: &str) -> String {
        let units = self.0 as f64 / 1000.0;
        if self.0 == 0 || !(matches!(resource, "memory" | "ephemeral-storage") || resource.starts_with("hugepages-")) {
            return units.to_string();
        }
        let mebibytes = units / f64::from(1 << 20);
        let (amount, unit) = if mebibytes < 1024.0 { (mebibytes, "Mi") } else { (mebibytes / 1024.0, "Gi") };
        format!("{}{unit}", (amount * 100.0).round() / 100.0)
    }

    /// What `4GB` or `512 mi` was probably meant to be.
    pub fn respell(text: &str) -> Option<String> {
        let (number, unit) = split(text);
        let letter = unit.trim().to_uppercase().trim_end_matches(['B', 'I']).to_owned();
        let respelt = format!("{number}{letter}i");
        Self::parse(&respelt).map(|_| respelt)
    }
}

#[cfg(test)]
mod tests {
    use super::Amount;

    #[test]
    fn equal_spellings_are_equal() {
        for (one, other) in [("0.5", "500m"), ("1Gi", "1024Mi"), ("1e3", "1k"), ("+1.5G", "1500M"), (".1", "100m")] {
            assert!(Amount::parse(one).is_some());
            assert_eq!(Amount::parse(one), Amount::parse(other));
        }
        assert!(Amount::parse("1Gi") > Amount::parse("1G"));
    }

    #[test]
    fn refuses_what_kubernetes_does() {
        for text in ["", "4GB", "4 Gi", "1K", "Gi", "1.2.3", "-1", "1e", "banana", "1e999"] {
            assert_eq!(Amount::parse(text), None, "{text}");
        }
        assert_eq!(Amount::respell("4GB").as_deref(), Some("4Gi"));
    }
}
