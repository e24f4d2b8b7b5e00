//! A key or a value of jsonc-parser's tree, with the text that its errors point into.

use std::fmt::Display;

use jsonc_parser::ast::{Node, NodeKind, Value};
use jsonc_parser::common::Ranged;

use super::ParseError;

#[derive(Clone, Copy)]
pub(super) struct Json<'a> {
    text: &'a str,
    node: Node<'a, 'a>,
}

impl<'a> Json<'a> {
    pub(super) fn new(text: &'a str, value: &'a Value<'a>) -> Self {
        Self { text, node: value.into() }
    }

    pub(super) fn kind(self) -> NodeKind {
        self.node.kind()
    }

    pub(super) fn error(self, message: impl Display) -> ParseError {
        ParseError::new(self.text, self.node.start()..self.node.end(), message)
    }

    /// A string's contents, or a number or a boolean as it is written.
    pub(super) fn scalar(self) -> Option<&'a str> {
        match self.node {
            Node::StringLit(string) => Some(&string.value),
            Node::NumberLit(_) | Node::BooleanLit(_) => Some(self.node.text(self.text)),
            _ => None,
        }
    }

    /// The last key or value, at any depth, that is `wanted`.
    pub(super) fn find_last(self, wanted: &impl Fn(Self) -> bool) -> Option<Self> {
        match self.node {
            Node::Array(_) => self.one_or_many().rev().find_map(|item| item.find_last(wanted)),
            Node::Object(_) => {
                self.pairs().rev().flat_map(|(key, value)| [value, key]).find_map(|json| json.find_last(wanted))
            }
            _ => wanted(self).then_some(self),
        }
    }

    /// A list's items. Anything else stands for a list of just itself.
    pub(super) fn one_or_many(self) -> impl DoubleEndedIterator<Item = Self> {
        let (items, alone) =
            if let Node::Array(list) = self.node { (&list.elements[..], None) } else { (&[][..], Some(self)) };
        items.iter().map(move |item| Self::new(self.text, item)).chain(alone)
    }

    /// An object's keys and values. Anything else has none.
    pub(super) fn pairs(self) -> impl DoubleEndedIterator<Item = (Self, Self)> {
        let fields = if let Node::Object(object) = self.node { &object.properties[..] } else { &[] };
        fields
            .iter()
            .map(move |field| (Self { node: (&field.name).into(), ..self }, Self::new(self.text, &field.value)))
    }
}
