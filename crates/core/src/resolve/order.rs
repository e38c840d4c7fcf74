//! The order of variables and init containers, which must not depend on the order of map keys.

use std::collections::HashMap;

use super::container::Container;
use crate::diagnostic::{Diagnostics, kind, suggest};
use crate::view::Variable;
use crate::yaml::{Map, Node};

/// `0..needs.len()` in order, but with what each needs pulled in front of it; and a member of a circle, if any.
fn after_needs(needs: &[Vec<usize>]) -> (Vec<usize>, Option<usize>) {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        New,
        Open,
        Placed,
    }
    let mut state = vec![State::New; needs.len()];
    let (mut order, mut circle) = (Vec::with_capacity(needs.len()), None);
    // A stack of our own: a chain of variables is as long as the input likes.
    let mut pending: Vec<_> = (0..needs.len()).rev().map(|index| (index, false)).collect();
    while let Some((index, is_ready)) = pending.pop() {
        match state[index] {
            State::Open if is_ready => {
                state[index] = State::Placed;
                order.push(index);
            }
            State::Open => circle = circle.or(Some(index)),
            State::New => {
                state[index] = State::Open;
                pending.push((index, true));
                pending.extend(needs[index].iter().rev().map(|&need| (need, false)));
            }
            State::Placed => {}
        }
    }
    (order, circle)
}

/// The names in `$(NAME)`; `$$` is an escaped dollar.
fn references(value: &str) -> impl Iterator<Item = &str> {
    value.split("$$").flat_map(|part| part.split("$(").skip(1)).filter_map(|rest| Some(rest.split_once(')')?.0))
}

/// `env` with `$(A)` after `A`, as Kubernetes needs to expand it; and a variable that is in a circle, if any.
///
/// `None` if no variable refers to another.
pub(super) fn order_env(env: &Node) -> Option<(Node, Option<Node>)> {
    if !env.values().any(|variable| Variable(variable).value().text().contains("$(")) {
        return None;
    }
    let variables: Vec<_> = env.entries().collect();
    let index: HashMap<_, _> = variables.iter().enumerate().map(|(at, (name, _))| (name.as_str(), at)).collect();
    let needs = |(at, (_, variable)): (usize, &(_, &Node))| {
        let named = references(Variable(variable).value().text()).filter_map(|name| index.get(name).copied());
        // `PATH: $(PATH):/bin` means the one from `envFrom`.
        named.filter(|&need| need != at).collect()
    };
    let (order, circle) = after_needs(&variables.iter().enumerate().map(needs).collect::<Vec<_>>());
    let ordered: Map = order.into_iter().map(|at| (variables[at].0.clone(), variables[at].1.clone())).collect();
    Some((Node::from(ordered).at(&env.origin), circle.map(|at| variables[at].1.clone())))
}

/// Applies `before`. Names in `optional` may be absent, so that one profile suits every mode.
pub(super) fn order_init(containers: &[Container], optional: &[&str], diagnostics: &mut Diagnostics) -> Vec<Container> {
    if containers.iter().all(|container| container["before"].is_empty()) {
        return containers.to_vec();
    }
    let names = || containers.iter().map(Container::name);
    let index: HashMap<_, _> = names().zip(0..).collect();
    let mut needs = vec![Vec::new(); containers.len()];
    for (at, container) in containers.iter().enumerate() {
        for later in container["before"].items() {
            match index.get(later.text()) {
                Some(&later) => needs[later].push(at),
                None if optional.contains(&later.text()) => {}
                None => diagnostics.push(kind::INVALID_ORDER.at(
                    &later.origin,
                    format!("there is no init container `{}`", later.text()),
                    suggest(
                        later.text(),
                        names(),
                        "name another init container; all of them run before the other containers",
                    ),
                )),
            }
        }
    }
    let (order, circle) = after_needs(&needs);
    if let Some(container) = circle.map(|at| &containers[at]) {
        let message = format!("`before` leads in a circle through `{}`", container.name());
        diagnostics.push(kind::INVALID_ORDER.at(&container["before"].origin, message, "remove one of its links"));
    }
    order.into_iter().map(|at| containers[at].clone()).collect()
}

/// Two init containers that would change places if the names in one map sorted the other way.
pub(super) fn decided_by_name(declared: &[Container], ordered: &[Container], fixed: &[&str]) -> Option<[Container; 2]> {
    let same_map = |one: &Container, other: &Container| {
        let maps = one.origin.parent_map().zip(other.origin.parent_map());
        maps.is_some_and(|(one, other)| one.is(other)) && !fixed.contains(&one.name()) && !fixed.contains(&other.name())
    };
    let groups = declared.chunk_by(same_map);
    let reversed: Vec<_> = groups.flat_map(|group| group.iter().rev().cloned()).collect();
    let other = order_init(&reversed, &[], &mut Diagnostics::default());
    let (first, second) = ordered.iter().zip(&other).find(|(one, other)| one.name() != other.name())?;
    Some([first.clone(), second.clone()])
}
