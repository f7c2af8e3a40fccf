//! Holds: what a space and its runs' budgets can still set aside.

use std::collections::HashMap;

use rowcall_core::{credits::Credits, limits};
use rowcall_proto::v1::PauseCause;

use super::{Schedule, run::Run};
use crate::store::{batch::Account, runs::Standing};

/// One space's.
pub struct Purse {
    balance: i64,
    held: i64,
    /// By root, for those that have one.
    budgets: HashMap<i64, Budget>,
}

#[derive(Clone, Copy)]
struct Budget {
    total: i64,
    /// Holds included.
    left: i64,
    held: i64,
}

const NO_BUDGET: Budget = Budget { total: limits::MICROCREDITS, left: limits::MICROCREDITS, held: 0 };

impl Purse {
    /// What a run and those that it has started could still spend, their own holds included.
    pub fn left_for(&self, root: i64) -> i64 {
        self.budgets.get(&root).map_or(self.balance, |budget| budget.left.min(self.balance))
    }
}

impl Schedule<'_> {
    /// By space.
    pub(super) fn purses(&self, accounts: &HashMap<String, Account>) -> HashMap<String, Purse> {
        let purse = |account: &Account| Purse {
            balance: account.balance.unwrap_or(limits::MICROCREDITS),
            held: account.held_elsewhere,
            budgets: HashMap::new(),
        };
        let mut purses: HashMap<_, _> =
            accounts.iter().map(|(space, account)| (space.clone(), purse(account))).collect();
        for run in self.runs.values() {
            let Some(purse) = purses.get_mut(&run.space) else { continue };
            purse.held = purse.held.saturating_add(run.held);
            if let Some(total) = run.budget {
                let (left, held) = (total - run.progress.all_charged(), run.held + run.progress.nested_held);
                purse.budgets.insert(run.id, Budget { total, left, held });
            }
        }
        purses
    }
}

impl Run {
    /// Sets aside enough for up to `calls` calls of at most `worst` each. Holds of other jobs only make a run wait: it
    /// pauses when its next call would not fit even without them.
    pub(super) fn hold(&mut self, worst: i64, calls: i64, purse: &mut Purse, may_pause: bool) -> Option<i64> {
        if worst == 0 || calls == 0 {
            return Some(0);
        }
        let mut no_budget = NO_BUDGET;
        let budget = purse.budgets.get_mut(&self.root).unwrap_or(&mut no_budget);
        let hold = calls.min(budget.left.min(purse.balance) / worst) * worst;
        if hold > 0 {
            (hold <= (budget.left - budget.held).min(purse.balance - purse.held)).then_some(())?;
            (budget.held, purse.held, self.held) = (budget.held + hold, purse.held + hold, self.held + hold);
            return Some(hold);
        }
        if self.leased == 0 && may_pause {
            let next = Credits(worst);
            self.verdict = Some(if budget.left < worst {
                let (total, left) = (Credits(budget.total), Credits(budget.left));
                let reason =
                    format!("the budget of {total} credits has {left} left, and the next call may cost {next}");
                Standing::paused(PauseCause::Budget, reason)
            } else {
                let (space, left) = (&self.space, Credits(purse.balance));
                let reason =
                    format!("the balance of space `{space}` is {left} credits, and the next call may cost {next}");
                Standing::paused(PauseCause::Balance, reason)
            });
        }
        None
    }
}
