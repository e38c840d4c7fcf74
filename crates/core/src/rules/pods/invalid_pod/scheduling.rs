//! Tolerations, affinities and spread.

use super::Checker;
use crate::api::has_placeholder;
use crate::rules::names::check_labels;
use crate::rules::syntax::{LABEL_VALUE, OBJECT_NAME, is_dns_subdomain, is_label_value};
use crate::view::{AffinityTerm, Requirement, Spread, Toleration};
use crate::yaml::Node;

impl Checker<'_, '_> {
    pub(super) fn part_of_scheduling(&mut self, name: &str, node: &Node) {
        match name {
            "Toleration" => self.toleration(Toleration(node)),
            "LabelSelector" => check_labels(&node["matchLabels"], self.report),
            "LabelSelectorRequirement" => {
                self.value_count(Requirement(node));
                self.label_values(node["values"].items());
            }
            "NodeSelectorRequirement" => self.value_count(Requirement(node)),
            // In a preference, Kubernetes lets any value pass.
            "NodeSelector" => {
                let expressions =
                    node["nodeSelectorTerms"].items().iter().flat_map(|term| term["matchExpressions"].items());
                for expression in expressions {
                    self.label_values(Requirement(expression).values().items());
                }
            }
            "NodeSelectorTerm" => {
                node["matchFields"].items().iter().for_each(|field| self.node_field(Requirement(field)));
            }
            "PodAffinityTerm" => self.label_keys(AffinityTerm(node)),
            "TopologySpreadConstraint" => {
                self.label_keys(AffinityTerm(node));
                let is_loose = node.has("minDomains") && node["whenUnsatisfiable"].text() != "DoNotSchedule";
                if is_loose {
                    self.refuse(
                        node,
                        "minDomains",
                        "this needs `whenUnsatisfiable: DoNotSchedule`",
                        "write that, or remove this",
                    );
                }
            }
            "Pod" => {
                self.no_repeats(
                    node["topologySpreadConstraints"].items(),
                    "`topologyKey` and `whenUnsatisfiable`",
                    |spread| Some((Spread(spread).topology_key().text(), Spread(spread).when_unsatisfiable().text())),
                );
                self.no_repeats(node["schedulingGates"].items(), "name", |gate| gate["name"].stated());
                let is_gated = node["nodeName"].stated().is_some() && !node["schedulingGates"].is_empty();
                if is_gated {
                    self.refuse(
                        node,
                        "nodeName",
                        "a pod with scheduling gates cannot name its node",
                        "remove one of the two",
                    );
                }
            }
            _ => {}
        }
    }

    fn toleration(&mut self, toleration: Toleration<'_>) {
        let is_timed = toleration.toleration_seconds().is_present() && toleration.effect().text() != "NoExecute";
        if is_timed {
            self.refuse(
                toleration.0,
                "tolerationSeconds",
                "this needs `effect: NoExecute`",
                "write that, or remove this",
            );
        }
        match toleration.operator().text() {
            "" | "Equal" => self.label_values(toleration.0.get("value")),
            "Gt" | "Lt" if !self.platform.kubernetes.is_stated_from(35) => {
                let help = "write `Equal` or `Exists`, or state a later `kubernetesVersion`";
                self.refuse(toleration.0, "operator", "before Kubernetes 1.35 a toleration cannot compare", help);
            }
            _ => {}
        }
    }

    fn label_values<'n>(&mut self, values: impl IntoIterator<Item = &'n Node>) {
        for value in values.into_iter().filter(|value| !is_label_value(value.text()) && !has_placeholder(value.text()))
        {
            self.report.at(&value.origin, "no label or taint can have this value", LABEL_VALUE);
        }
    }

    fn value_count(&mut self, requirement: Requirement<'_>) {
        let (operator, count) = (requirement.operator().text(), requirement.values().items().len());
        let wanted = match operator {
            "In" | "NotIn" if count == 0 => "one value or more",
            "Exists" | "DoesNotExist" if count > 0 => "no values",
            "Gt" | "Lt" if count != 1 => "exactly one value",
            _ => return,
        };
        self.refuse(
            requirement.0,
            "values",
            format!("`{operator}` takes {wanted}"),
            "change `values`, or the operator",
        );
    }

    fn node_field(&mut self, field: Requirement<'_>) {
        let is_by_name = field.key().text() == "metadata.name" && matches!(field.operator().text(), "In" | "NotIn");
        match field.values().items() {
            [name] if is_by_name => {
                if !is_dns_subdomain(name.text()) {
                    self.refuse(field.0, "values", "this is not a node's name", OBJECT_NAME);
                }
            }
            _ => {
                let help =
                    "write `{key: metadata.name, operator: In, values: [one-node]}`; labels go in `matchExpressions`";
                self.refuse(field.0, "key", "`matchFields` takes only the name of one node", help);
            }
        }
    }

    fn label_keys(&mut self, term: AffinityTerm<'_>) {
        for field in ["matchLabelKeys", "mismatchLabelKeys"] {
            if !term.0[field].is_empty() && term.label_selector().is_null() {
                self.refuse(term.0, field, "this needs a `labelSelector`", "add one; `{}` selects all");
            }
        }
        let is_in_both =
            term.match_label_keys().items().iter().any(|key| term.mismatch_label_keys().items().contains(key));
        if is_in_both {
            self.refuse(term.0, "mismatchLabelKeys", "a key is in `matchLabelKeys` too", "remove it from one");
        }
    }
}
