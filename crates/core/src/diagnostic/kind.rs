//! The findings of reading, merging and writing. `checks` cannot change them; those of `rules` it often can.

use super::{Diagnostic, Origin, Severity};

/// A stable rule name and its severity.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    pub name: &'static str,
    pub severity: Severity,
}

impl Kind {
    pub fn at(self, origin: &Origin, message: impl AsRef<str>, help: impl AsRef<str>) -> Diagnostic {
        Diagnostic::new(self.name, self.severity, origin, message.as_ref(), help.as_ref())
    }
}

macro_rules! kinds {
    ($(#[doc = $doc:literal] $constant:ident = $severity:ident $name:literal;)*) => {
        $(#[doc = $doc] pub const $constant: Kind = Kind { name: $name, severity: Severity::$severity };)*

        /// Every kind, with its line in the rule reference.
        pub const ALL: &[(Kind, &str)] = &[$(($constant, $doc)),*];
    };
}

kinds! {
    /// A file cannot be read or written, or is not UTF-8 or UTF-16.
    IO = Error "io";
    /// The text is not YAML or JSON. A tab indent is the usual cause.
    SYNTAX = Error "syntax";
    /// A map, or a list keyed by name, has one key twice.
    DUPLICATE_KEY = Error "duplicate-key";
    /// The input is over one of the [limits](reference.md#limits).
    LIMIT = Error "limit";
    /// The input holds no RunnerFleet, or is not the ResourceList that a host sends.
    NO_FLEET = Error "no-fleet";
    /// A key is not in the schema. The message gives the nearest key, or the place where this one belongs.
    UNKNOWN_FIELD = Error "unknown-field";
    /// A value has the wrong type: a list for a map, a float for text.
    WRONG_TYPE = Error "wrong-type";
    /// A value is out of range, or is not one of those allowed.
    INVALID_VALUE = Error "invalid-value";
    /// An amount is not a Kubernetes quantity: `4GB` for `4G` or `4Gi`.
    INVALID_QUANTITY = Error "invalid-quantity";
    /// No layer sets a required field.
    MISSING_FIELD = Error "missing-field";
    /// A null stands over an inherited value, or for a runner or scope. Null never removes; `unset` does.
    NULL_VALUE = Error "null-value";
    /// A variable, label or the like has no value, and so is left out. `""` is the empty one.
    EMPTY_VALUE = Warning "empty-value";
    /// An unquoted number stands where text belongs, or YAML reads it as another than was written: `0022` as 18.
    RESPELT_NUMBER = Error "respelt-number";
    /// An `unset` path is malformed or outside the schema.
    INVALID_UNSET = Error "invalid-unset";
    /// `extends` names a profile that is not declared.
    UNKNOWN_PROFILE = Error "unknown-profile";
    /// Profiles extend each other in a circle.
    PROFILE_CYCLE = Error "profile-cycle";
    /// An expression names a variable that a runner lacks, or a value that does not exist.
    UNKNOWN_VARIABLE = Error "unknown-variable";
    /// Variables use each other in a circle.
    VARIABLE_CYCLE = Error "variable-cycle";
    /// An expression stands in a key, in `extends` or `unset`, or outside Settings and `serviceAccounts`.
    MISPLACED_EXPRESSION = Error "misplaced-expression";
    /// No environment is chosen, or an unknown or abstract one; or environments extend each other in a circle.
    INVALID_ENVIRONMENT = Error "invalid-environment";
    /// `check`, `plan`: `spec.environment` chooses one environment, so the others are not looked at.
    OTHER_ENVIRONMENTS = Note "other-environments";
    /// An environment is the first to name a runner in a scope, and does not say `enabled: true`.
    UNCONFIRMED_RUNNER = Error "unconfirmed-runner";
    /// An environment's `unset` names something that the fleet does not have.
    UNUSED_UNSET = Warning "unused-unset";
    /// A team has no file or two, a file has no team or holds another document, or two files declare one runner.
    TEAM_FILE = Error "team-file";
    /// A team's file uses a repository, profile or setting that the fleet does not allow it.
    TEAM_ALLOWANCE = Error "team-allowance";
    /// A team's file sets something that the team's `overrides` in the fleet replace.
    TEAM_OVERRIDDEN = Warning "team-overridden";
    /// A team's file has a `metadata.namespace` or `metadata.labels`, which reach nothing.
    TEAM_METADATA = Warning "team-metadata";
    /// `check` on a folder: the kustomization that lists the fleet does not list a team's file, so its build fails.
    UNLISTED_TEAM = Error "unlisted-team";
    /// A field stands in a layer that cannot use it: `runners` in a runner, `dind` among the init containers.
    MISPLACED_FIELD = Error "misplaced-field";
    /// A key of `repositories`, `organizations` or `enterprises` does not name one.
    INVALID_SCOPE = Error "invalid-scope";
    /// `arcVersion` or `kubernetesVersion` is malformed or too old.
    INVALID_VERSION = Error "invalid-version";
    /// `before` names no init container, or init containers wait for each other in a circle.
    INVALID_ORDER = Error "invalid-order";
    /// `checks` names no rule, or a rule whose level is fixed.
    INVALID_CHECK = Error "invalid-check";
    /// Two different objects have one kind, namespace and name: from two fleets, or from a fleet and the user.
    OBJECT_CLASH = Error "object-clash";
    /// Two layers use one key of `objects` for different kinds, which would be merged into one object.
    MIXED_OBJECT = Error "mixed-object";
    /// Under kpt, `selectors` or `exclude` hide the generated objects from the function, which would add them again.
    HIDDEN_OUTPUT = Error "hidden-output";
    /// `check` on a folder: a kustomization there pins ARC's CRDs to another version than `arcVersion`.
    CRD_VERSION = Error "crd-version";
    /// kustomize cannot build a folder, or something in a kustomization would not reach the fleet as it was meant.
    OVERLAY = Error "overlay";
    /// A folder has to be built, and there is no `kustomize` on the PATH.
    NO_KUSTOMIZE = Error "no-kustomize";
    /// A kustomization names a remote base or another program, and the command has no `--enable-exec`.
    UNTRUSTED_BUILD = Error "untrusted-build";
    /// `check --output-dirs`: a folder that `render --output-dir` wrote is out of date, or was edited.
    STALE_OUTPUT = Error "stale-output";
    /// `check --crds`: an object does not fit its CRD, which would refuse it or drop the field.
    CRD_SCHEMA = Error "crd-schema";
    /// An argument names no runner, field or scope.
    INVALID_ARGUMENT = Error "invalid-argument";
    /// A cluster command: there is no kubeconfig, or the cluster cannot be reached or refuses a request.
    CLUSTER = Error "cluster";
    /// `apply`, `render --output-dir`: it would take what is another tool's or fleet's, or needs a flag that says that it is meant.
    REFUSED = Error "refused";
    /// `import`: a release cannot be read, or has no equivalent that Kubernetes would accept.
    NOT_IMPORTED = Error "not-imported";
    /// `import`: the chart ignored a value, or the fleet leaves it out.
    VALUE_LEFT_OUT = Warning "value-left-out";
    /// `import`: something is not read, or needs a step by hand.
    IMPORT_NOTE = Warning "import-note";
}
