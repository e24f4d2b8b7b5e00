//! Says the same in fewer lines. Nothing is joined across a step.

use std::collections::{BTreeMap, BTreeSet};

use quorate_core::Status;

use super::news::{News, SAME_NEWS, Topic};
use crate::Node;

pub(super) fn condense(news: Vec<News>) -> Vec<News> {
    let (mut condensed, mut stretch) = (Vec::new(), Vec::new());
    let mut rest = news.into_iter().peekable();
    while let Some(news) = rest.next() {
        stretch.push(news);
        if rest.peek().is_none_or(|next| matches!(next.topic, Topic::Step(_))) {
            condensed.extend(fold_repeats(join_sequels(join_members(std::mem::take(&mut stretch)))));
        }
    }
    condensed
}

/// Joins the news in which the same nodes say the same about different members.
fn join_members(stretch: Vec<News>) -> Vec<News> {
    let mut joined: Vec<News> = Vec::new();
    let mut latest: BTreeMap<(Topic, BTreeSet<Node>), usize> = BTreeMap::new();
    for news in stretch {
        let key = (news.topic.clone(), news.by.clone());
        if let Some(earlier) = latest.get(&key).map(|&index| &mut joined[index])
            && !news.about.is_empty()
            && news.first.since(earlier.first) <= SAME_NEWS
            && earlier.about.is_disjoint(&news.about)
        {
            earlier.about.extend(news.about);
            earlier.last = earlier.last.max(news.last);
        } else {
            latest.insert(key, joined.len());
            joined.push(news);
        }
    }
    joined
}

/// Joins two reports that always come together, such as `down` and `removed`.
fn join_sequels(mut stretch: Vec<News>) -> Vec<News> {
    stretch.dedup_by(|next, news| {
        let sequel = match (&news.topic, &next.topic) {
            (Topic::Status(Status::Down), Topic::Status(Status::Removed))
            | (Topic::OldStatus(Status::Down), Topic::OldStatus(Status::Removed)) => " and removed",
            (Topic::Status(_) | Topic::Return(_), Topic::Reachable(false)) => " but unreachable",
            _ => return false,
        };
        let together = (news.first, news.last, &news.by, &news.about) == (next.first, next.last, &next.by, &next.about);
        if together && news.sequel.is_empty() {
            news.sequel = sequel;
        }
        together && news.sequel == sequel
    });
    stretch
}

/// A cycle is told twice, and after that only counted.
fn fold_repeats(stretch: Vec<News>) -> Vec<News> {
    let mut folded: Vec<News> = Vec::new();
    let mut tellings: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for news in stretch {
        let told = tellings.entry((news.topic.clone(), news.sequel, news.by.clone(), news.about.clone())).or_default();
        match told[..] {
            [_, second] if !matches!(news.topic, Topic::Work(_, None)) => {
                let count = folded[second].repeats.map_or(0, |(count, _)| count);
                folded[second].repeats = Some((count + 1, news.last));
            }
            _ => {
                told.push(folded.len());
                folded.push(news);
            }
        }
    }
    folded
}
