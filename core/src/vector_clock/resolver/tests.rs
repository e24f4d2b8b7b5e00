//! Decisions on documents written out in full. Members are letters, oldest first unless said otherwise.

use super::split::Split;
use crate::settings::Configure;
use crate::vector_clock::Config;
use crate::vector_clock::document::{Accusation, Document, Record};
use crate::{Incarnation, MemberId, Profile, Status};

#[derive(Clone)]
struct Case {
    config: Config<char>,
    document: Document<char>,
    seen: String,
}

fn id(name: char) -> MemberId<char> {
    MemberId::new(name, Incarnation(1))
}

impl Case {
    fn new(members: &str, settings: &[(&str, &str)]) -> Self {
        let record = |name| Record::joining(id(name), 0, Profile::default());
        let mut document = Document::lone(record('a'), 0);
        members.chars().for_each(|name| document.add(record(name)));
        document.promote(&members.chars().map(id).collect::<Vec<_>>());
        let mut config = Config::default();
        settings.iter().for_each(|(name, value)| config.set(name, value).unwrap());
        Self { config, document, seen: String::new() }
    }

    fn with(mut self, name: char, status: Status) -> Self {
        self.document.add(Record::joining(id(name), 0, Profile::default()));
        self.document.advance(id(name), status);
        self
    }

    fn accusing(mut self, observers: &str, subjects: &str) -> Self {
        for (observer, subject) in observers.chars().flat_map(|o| subjects.chars().map(move |s| (id(o), id(s)))) {
            self.document.reachability.accuse(observer, Accusation { subject, terminated: false });
        }
        self
    }

    /// Whom the first of `side` downs, when that side has seen the document and accuses everybody else.
    fn downs(mut self, side: &str) -> String {
        let names = self.document.members.iter().map(|record| record.id.address);
        let others: String = names.filter(|&name| !side.contains(name)).collect();
        self.seen.push_str(side);
        self = self.accusing(side, &others);
        let position = |name| self.document.index_of(id(name)).unwrap();
        let (seen, me) = (self.seen.chars().map(position).collect(), position(side.chars().next().unwrap()));
        Split::new(&self.config, &self.document, &seen, me).decide().victims.iter().map(|id| id.address).collect()
    }
}

#[test]
fn keep_majority_gives_a_tie_to_the_lowest_address() {
    let case = Case::new("dcba", &[]);
    assert_eq!([case.clone().downs("bcd"), case.clone().downs("ad"), case.downs("bc")], ["a", "bc", "bc"]);
}

#[test]
fn joiners_go_down_with_their_side_and_exiting_members_are_left_out() {
    let case = Case::new("abcde", &[]).with('f', Status::WeaklyUp).with('e', Status::Exiting);
    assert_eq!([case.clone().downs("abc"), case.downs("def")], ["df", "df"]);
}

#[test]
fn a_winner_that_could_lose_on_the_other_sides_document_downs_everyone() {
    let joiners = Case::new("abcde", &[]).with('f', Status::Joining).with('g', Status::Joining);
    assert_eq!(joiners.downs("abc"), "abcdefg");
    assert_eq!(Case::new("abcde", &[]).with('e', Status::Leaving).downs("cde"), "abcde");
    assert_eq!(Case::new("abcde", &[]).with('c', Status::Leaving).downs("abc"), "de");
}

#[test]
fn static_quorum_needs_its_size_and_a_cluster_in_which_only_one_side_can_have_it() {
    let settings = [("downing", "static-quorum"), ("quorum-size", "3")];
    assert_eq!(Case::new("abcde", &settings).downs("cde"), "ab");
    assert_eq!(Case::new("abc", &settings).downs("ab"), "ab");
    assert_eq!(Case::new("abcdef", &settings).downs("abcde"), "abcdef");
}

#[test]
fn keep_oldest_follows_the_oldest_unless_it_is_alone() {
    let case = Case::new("edcba", &[("downing", "keep-oldest")]);
    assert_eq!([case.clone().downs("de"), case.clone().downs("abc")], ["abc", "abc"]);
    assert_eq!([case.clone().downs("e"), case.clone().downs("abcd")], ["e", "e"]);
    assert_eq!(case.with('e', Status::Leaving).downs("ae"), "abcde");
    assert_eq!(Case::new("ab", &[("downing", "keep-oldest")]).downs("a"), "b");
    assert_eq!(Case::new("abc", &[("downing", "keep-oldest"), ("down-if-alone", "off")]).downs("bc"), "bc");
}

#[test]
fn keep_referee_downs_everyone_without_its_referee_or_its_minimum() {
    let case = |referee, minimum| {
        Case::new("abcd", &[("downing", "keep-referee"), ("referee", referee), ("referee-minimum", minimum)])
    };
    assert_eq!([case("d", "1").downs("d"), case("d", "1").downs("abc")], ["abc", "abc"]);
    assert_eq!([case("d", "2").downs("d"), case("z", "1").downs("abc")], ["abcd", "abcd"]);
}

#[test]
fn a_role_that_nobody_has_leaves_no_side_to_keep() {
    assert_eq!(Case::new("abc", &[("downing-role", "db")]).downs("ab"), "abc");
}

#[test]
fn both_ends_of_a_bad_link_go_down_and_the_strategy_judges_the_rest() {
    assert_eq!(Case::new("abcd", &[]).accusing("b", "c").downs("abcd"), "bc");
    let bad_link = Case::new("abcde", &[]).accusing("b", "c").accusing("c", "b");
    assert_eq!(bad_link.downs("abc"), "bcde");
    assert_eq!(Case::new("abcdefg", &[]).accusing("b", "c").accusing("c", "b").downs("abc"), "abc");
}

#[test]
fn a_minority_is_counted_even_if_the_majority_had_accused_one_of_it() {
    assert_eq!(Case::new("abcde", &[]).accusing("abc", "d").downs("ed"), "de");
    let as_pekko = Case::new("abcde", &[("heed-silent-accusers", "on")]);
    assert_eq!(as_pekko.accusing("abc", "d").downs("ed"), "abcd");
}

#[test]
fn a_losing_side_does_not_down_the_winners_for_their_old_accusations() {
    assert_eq!(Case::new("abcde", &[]).accusing("abc", "e").downs("d"), "d");
}

#[test]
fn the_word_of_a_member_that_is_down_counts_for_nothing() {
    assert_eq!(Case::new("abcde", &[]).with('e', Status::Down).accusing("e", "ab").downs("abc"), "d");
}

#[test]
fn an_accuser_that_dies_takes_everyone_along_only_if_that_is_asked_for() {
    assert_eq!(Case::new("abcde", &[]).accusing("e", "d").downs("abc"), "de");
    let as_pekko = Case::new("abcde", &[("heed-silent-accusers", "on")]);
    assert_eq!(as_pekko.accusing("e", "d").downs("abc"), "abcde");
}
