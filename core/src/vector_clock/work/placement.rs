//! The leader's part: it names heirs, and takes a token only when no member has it.

use std::sync::Arc;

use crate::parts::placement::balance;
use crate::vector_clock::document::{Document, Token};
use crate::{Address, MemberId, Status, WorkPlan};

/// Moves the tokens towards singletons on the oldest and shards spread evenly. Returns the members that must act.
pub(crate) fn place<A: Address>(plan: &WorkPlan, document: &mut Document<A>) -> Vec<MemberId<A>> {
    if plan.is_empty() {
        return Vec::new();
    }
    let targets = targets(plan, document);
    let mut workers = Vec::new();
    for (index, target) in targets.into_iter().enumerate() {
        let (token, Some(target)) = (document.tokens[index], target) else { continue };
        let next = match token.owner {
            None => token.passed(Some(target), token.released),
            // Taken with no release, so the new owner waits out the margin.
            Some(owner) if document.index_of(owner).is_none() => token.passed(Some(target), false),
            Some(owner) if owner != target && token.heir.is_none() => Token { heir: Some(target), ..token },
            Some(_) => continue,
        };
        workers.extend(next.owner);
        Arc::make_mut(&mut document.tokens)[index] = next;
    }
    workers
}

fn targets<A: Address>(plan: &WorkPlan, document: &Document<A>) -> Vec<Option<MemberId<A>>> {
    let mut hosts: Vec<_> = document.members.iter().filter(|record| record.status == Status::Up).collect();
    hosts.sort_unstable_by_key(|record| record.seniority());
    let profiles: Vec<_> = hosts.iter().map(|record| &record.profile).collect();
    // An item that is on its way counts as having arrived.
    let current = |item: crate::Item| {
        let token = &document.tokens[item.index()];
        let holder = document.record(token.heir.or(token.owner)?)?;
        hosts.binary_search_by_key(&holder.seniority(), |record| record.seniority()).ok()
    };
    balance(plan, &profiles, current).into_iter().map(|host| Some(hosts[host?].id)).collect()
}
