use std::fmt::{self, Display};

/// A part of a scenario, named as in its file. `ScenarioText::error_at` finds its line and column.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place(pub(super) Vec<Turn>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Turn {
    Field(String),
    Key(String),
    Item(usize),
    Word(String),
}

impl Place {
    /// The whole scenario.
    pub fn root() -> Self {
        Self::default()
    }

    /// The step with this index.
    pub fn step(index: usize) -> Self {
        Self::root().field("steps").then(Turn::Item(index))
    }

    /// The expectation with this index.
    pub fn expectation(index: usize) -> Self {
        Self::root().field("expect").then(Turn::Item(index))
    }

    /// The value of this object's field `name`.
    pub fn field(self, name: impl Display) -> Self {
        self.then(Turn::Field(name.to_string()))
    }

    /// The name itself of this object's field `name`.
    pub fn key(self, name: impl Display) -> Self {
        self.then(Turn::Key(name.to_string()))
    }

    /// The last mention of `word` anywhere within, such as a node or an invariant in a list.
    pub fn word(self, word: impl Display) -> Self {
        self.then(Turn::Word(word.to_string()))
    }

    fn then(mut self, turn: Turn) -> Self {
        self.0.push(turn);
        self
    }
}

/// A path such as `steps[2].node`.
impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (depth, turn) in self.0.iter().enumerate() {
            match turn {
                Turn::Field(name) | Turn::Key(name) => write!(f, "{}{name}", if depth == 0 { "" } else { "." })?,
                Turn::Item(index) => write!(f, "[{index}]")?,
                Turn::Word(_) => {}
            }
        }
        Ok(())
    }
}
