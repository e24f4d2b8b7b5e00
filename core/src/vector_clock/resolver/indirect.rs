//! Telling a clean split from members that some can reach and others cannot. Those belong to no side, and are downed.

use crate::vector_clock::bits::Bits;

/// An observer and its subject, by position.
pub(super) type Accusation = (usize, usize);

/// What the accusations amount to.
#[derive(Default)]
pub(super) struct Sorting {
    /// The other side of a clean split.
    pub(super) unreachable: Bits,
    pub(super) indirect: Bits,
    /// No sense could be made of them, and everybody is downed.
    pub(super) tangled: bool,
}

/// An accused member that has not been `heard` is on the other side, and its own accusations are out of date.
/// One that has been heard is indirectly connected, and so is its accuser.
pub(super) fn sort_out(accusations: &[Accusation], heard: &Bits) -> Sorting {
    let unreachable: Bits = subjects(accusations).filter(|&subject| !heard.contains(subject)).collect();
    let current = accusations.iter().filter(|&&(observer, _)| !unreachable.contains(observer));
    let bad_links = current.filter(|&&(_, subject)| heard.contains(subject));
    let indirect = bad_links.flat_map(|&(observer, subject)| [observer, subject]).collect();
    Sorting { unreachable, indirect, tangled: false }
}

/// Pekko's rule, in which accusing and being accused is enough to be indirectly connected.
///
/// It takes members that accused somebody before a split or a crash for ones that are still connected. A minority can
/// then down the majority without a count, and two crashes in a row stop everybody.
pub(super) fn sort_out_as_pekko(accusations: &[Accusation], heard: &Bits, me: usize) -> Sorting {
    let indirect = cycles_and_bad_links(accusations, heard);
    if subjects(accusations).all(|subject| subject == me || indirect.contains(subject)) {
        return Sorting { indirect, ..Sorting::default() };
    }
    let mut rest = accusations.to_vec();
    rest.retain(|&(observer, subject)| !indirect.contains(observer) || !indirect.contains(subject));
    let unreachable = subjects(&rest).filter(|&subject| subject != me).collect();
    Sorting { unreachable, indirect, tangled: !cycles_and_bad_links(&rest, heard).is_empty() }
}

fn cycles_and_bad_links(accusations: &[Accusation], heard: &Bits) -> Bits {
    let accused: Bits = subjects(accusations).collect();
    let mut members = Bits::default();
    for &(observer, subject) in accusations {
        if accused.contains(observer) || heard.contains(subject) {
            members.insert(observer);
        }
        if heard.contains(subject) {
            members.insert(subject);
        }
    }
    members
}

fn subjects(accusations: &[Accusation]) -> impl Iterator<Item = usize> {
    accusations.iter().map(|&(_, subject)| subject)
}
