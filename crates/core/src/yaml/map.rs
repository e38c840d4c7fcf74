//! The entries of a YAML map, in the order in which they were added.
//!
//! Nearly every map of a fleet has a handful of keys. Comparing those one by one is faster than hashing, and a map
//! without a hash table takes half the memory. So only a large map gets one.

use foldhash::HashMap;
use smol_str::SmolStr;

/// The most entries that a map has without an index.
const FEW: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct OrderedMap<V> {
    entries: Vec<(SmolStr, V)>,
    /// The position of each key in `entries`.
    index: Option<Box<HashMap<SmolStr, usize>>>,
}

impl<V: Default> OrderedMap<V> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { entries: Vec::with_capacity(capacity), index: None }
    }

    pub fn entries(&self) -> &[(SmolStr, V)] {
        &self.entries
    }

    /// Inlined, so that a key which is known when compiling is compared as a few words.
    #[inline]
    fn position(&self, key: &str) -> Option<usize> {
        match &self.index {
            Some(index) => look_up(index, key),
            None => self.entries.iter().position(|(own, _)| own == key),
        }
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&V> {
        self.position(key).map(|at| &self.entries[at].1)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.entries.iter_mut().map(|(_, value)| value)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut V> {
        self.position(key).map(|at| &mut self.entries[at].1)
    }

    /// The value of `key`. If there is none, a default one is added at the end.
    pub fn slot(&mut self, key: SmolStr) -> &mut V {
        let at = self.position(&key).unwrap_or_else(|| self.push(key, V::default()));
        &mut self.entries[at].1
    }

    /// Sets the value of `key`, and returns the old one. A key that is there already keeps its place.
    pub fn insert(&mut self, key: SmolStr, value: V) -> Option<V> {
        if let Some(old) = self.get_mut(&key) {
            return Some(std::mem::replace(old, value));
        }
        self.push(key, value);
        None
    }

    /// Adds a key that is not there, and returns its position.
    fn push(&mut self, key: SmolStr, value: V) -> usize {
        let at = self.entries.len();
        if let Some(index) = &mut self.index {
            index.insert(key.clone(), at);
        }
        self.entries.push((key, value));
        if self.index.is_none() {
            self.build_index();
        }
        at
    }

    fn build_index(&mut self) {
        let positions = || self.entries.iter().map(|(key, _)| key.clone()).zip(0..).collect();
        self.index = (self.entries.len() > FEW).then(|| Box::new(positions()));
    }

    pub fn sort_keys(&mut self) {
        self.entries.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
        self.build_index();
    }

    /// Removes `key`, and keeps the order of the others.
    pub fn remove(&mut self, key: &str) -> Option<V> {
        let at = self.position(key)?;
        if let Some(index) = &mut self.index {
            index.remove(key);
            for later in index.values_mut().filter(|position| **position > at) {
                *later -= 1;
            }
        }
        Some(self.entries.remove(at).1)
    }
}

#[inline(never)]
fn look_up(index: &HashMap<SmolStr, usize>, key: &str) -> Option<usize> {
    index.get(key).copied()
}

/// The order of the keys does not count.
impl<V: Default + PartialEq> PartialEq for OrderedMap<V> {
    fn eq(&self, other: &Self) -> bool {
        self.entries.len() == other.entries.len()
            && self.entries.iter().all(|(key, value)| other.get(key) == Some(value))
    }
}

impl<V: Default> FromIterator<(SmolStr, V)> for OrderedMap<V> {
    fn from_iter<I: IntoIterator<Item = (SmolStr, V)>>(entries: I) -> Self {
        let entries = entries.into_iter();
        let mut map = Self::with_capacity(entries.size_hint().0);
        for (key, value) in entries {
            map.insert(key, value);
        }
        map
    }
}

#[cfg(test)]
mod tests {
    use indexmap::IndexMap;

    use super::{FEW, OrderedMap, SmolStr};

    #[test]
    fn it_behaves_as_an_ordered_map_on_both_sides_of_the_limit() {
        let mut random = fastrand::Rng::with_seed(1);
        for keys in [FEW / 2, FEW * 2, FEW * 8] {
            let (mut map, mut model) = (OrderedMap::<i32>::default(), IndexMap::new());
            for step in 0..2000 {
                let key = SmolStr::new(random.usize(..keys).to_string());
                assert_eq!(map.get(&key), model.get(&key));
                match random.u8(..3) {
                    0 => assert_eq!(map.remove(&key), model.shift_remove(&key)),
                    1 => assert_eq!(map.slot(key.clone()), model.entry(key).or_default()),
                    _ if step % 100 == 0 => {
                        map.sort_keys();
                        model.sort_keys();
                    }
                    _ => assert_eq!(map.insert(key.clone(), step), model.insert(key, step)),
                }
                assert!(map.entries().iter().map(|(key, value)| (key, value)).eq(&model));
            }
            assert_eq!(map, model.into_iter().rev().collect());
        }
    }
}
