//! An address has one process at a time, so a new one there proves that the old one is dead. No strategy is needed.

use crate::vector_clock::document::Accusation;
use crate::vector_clock::marks;
use crate::vector_clock::membership::Membership;
use crate::vector_clock::process::Step;
use crate::{Address, MemberId, Status};

impl<A: Address> Membership<A> {
    pub(super) fn make_room_for(&mut self, joiner: MemberId<A>, step: &mut Step<A>) {
        if self.terminate_all_but(joiner, step) {
            step.out.mark(marks::RESTART_DOWNS_PREDECESSOR);
        }
    }

    /// Two contacts can each admit an incarnation of one address. Only the one that runs knows which is the newer.
    pub(crate) fn down_predecessors(&mut self, step: &mut Step<A>) {
        if self.terminate_all_but(self.id(), step) {
            step.out.mark(marks::TWO_INCARNATIONS);
        }
    }

    fn terminate_all_but(&mut self, living: MemberId<A>, step: &mut Step<A>) -> bool {
        let others = self.document.at_address(living.address).filter(|record| record.id != living);
        let dead: Vec<_> = others.filter(|record| record.status != Status::Down).map(|record| record.id).collect();
        if dead.is_empty() {
            return false;
        }
        let me = self.id();
        self.edit(step, |document| {
            for subject in dead {
                document.advance(subject, Status::Down);
                document.reachability.accuse(me, Accusation { subject, terminated: true });
            }
        });
        true
    }
}
