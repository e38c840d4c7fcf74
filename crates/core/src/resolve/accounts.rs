//! `spec.serviceAccounts`, filled in for the runners that use them.

use std::collections::HashMap;
use std::rc::Rc;

use smol_str::SmolStr;

use super::fill::{Filler, has_templates, without_templates};
use super::merge::deserialize;
use super::runner::Runner;
use super::set::DeclaredAccount;
use crate::diagnostic::{Diagnostics, Reported, kind};
use crate::schema::Schema;
use crate::yaml::Node;

/// The accounts that runners have used so far.
pub(super) struct Accounts<'a> {
    declared: &'a Node,
    /// By namespace and name, with the title of the first runner that used it there.
    made: HashMap<(String, SmolStr), (Rc<DeclaredAccount>, String)>,
    /// Each account's values that are final as written, and then each result of filling one in.
    pub forms: Vec<Node>,
}

impl<'a> Accounts<'a> {
    pub fn new(declared: &'a Node) -> Self {
        Self { declared, made: HashMap::new(), forms: declared.values().map(without_templates).collect() }
    }

    /// The trees of those that `runner` and its job pods use.
    pub fn filled<'t>(&self, runner: &Runner, filler: &mut Filler<'_, 't>) -> Result<Vec<(SmolStr, Node)>, Reported>
    where
        'a: 't,
    {
        let shape = Schema::get().spec.dig(&["serviceAccounts", ""]);
        let used = runner.accounts().filter_map(|name| Some((name, self.declared.get(name)?)));
        used.map(|(name, written)| Ok((name.into(), filler.filled(shape, written)?))).collect()
    }

    /// Equal results are one account, and two that differ in one namespace are an error.
    pub fn share(
        &mut self,
        runner: &Runner,
        (name, tree): (SmolStr, Node),
        diagnostics: &mut Diagnostics,
    ) -> Result<Rc<DeclaredAccount>, Reported> {
        let place = (runner.namespace.clone(), name.clone());
        if let Some((account, first_user)) = self.made.get(&place) {
            if account.tree != tree {
                let message = format!("the account `{name}` is made twice in {}, and differently", runner.namespace);
                let help = format!(
                    "it differs between `{first_user}` and `{}`: give them a namespace each, or an account each",
                    runner.title()
                );
                diagnostics.push(kind::OBJECT_CLASH.at(&tree.origin, message, help));
            }
            return Ok(account.clone());
        }
        if has_templates(&self.declared[&name]) {
            self.forms.push(tree.clone());
        }
        let account = Rc::new(DeclaredAccount { name, settings: diagnostics.require(deserialize(&tree))?, tree });
        self.made.insert(place, (account.clone(), runner.title()));
        Ok(account)
    }
}
