//! Scenario files: bytes, then text, then a document, then a scenario; and the way back.

mod decode;
mod document;
mod error;
mod fields;
mod read;
mod read_step;
mod scalar;
mod write;

use std::fmt::{self, Debug, Display};

use serde_json::{Map, Value};

use super::place::Turn;
use super::{Action, Place, Scenario};
use document::{Document, Json};
pub use error::ParseError;

/// The version of the format.
const VERSION: u64 = 1;

/// A scenario's file, kept so that a fault which is found later still gets a line and a column.
pub struct ScenarioText(Document);

impl ScenarioText {
    /// Takes UTF-8 or UTF-16, and JSON with comments and trailing commas.
    pub fn new(bytes: &[u8]) -> Result<Self, ParseError> {
        Document::parse(decode::decode(bytes)?).map(Self)
    }

    /// The scenario that it describes, validated.
    pub fn scenario(&self) -> Result<Scenario, ParseError> {
        let scenario = read::scenario(self.0.root())?;
        scenario.validate().map_err(|invalid| self.error_at(invalid.place(), invalid.message()))?;
        Ok(scenario)
    }

    /// An error that points at `place`, or at the nearest part around it that the file has.
    pub fn error_at(&self, place: &Place, message: impl Display) -> ParseError {
        let mut found = self.0.root();
        for turn in &place.0 {
            let Some(next) = follow(found, turn) else { break };
            found = next;
        }
        found.error(message)
    }
}

impl Debug for ScenarioText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScenarioText").finish_non_exhaustive()
    }
}

fn follow<'a>(from: Json<'a>, turn: &Turn) -> Option<Json<'a>> {
    match turn {
        Turn::Field(name) => from.pairs().find(|(key, _)| key.spells(name)).map(|(_, value)| value),
        Turn::Key(name) => from.pairs().map(|(key, _)| key).find(|key| key.spells(name)),
        Turn::Item(index) => from.one_or_many().nth(*index),
        Turn::Word(word) => from.within().rfind(|json| json.spells(word)),
    }
}

impl Scenario {
    /// Reads and validates a file: JSON in UTF-8 or UTF-16, which may have comments and trailing commas.
    pub fn parse(bytes: &[u8]) -> Result<Self, ParseError> {
        ScenarioText::new(bytes)?.scenario()
    }
}

impl Action {
    /// Reads `do` and its fields, and no others. The error says what is wrong.
    pub(crate) fn from_json(fields: &Map<String, Value>) -> Result<Self, String> {
        let document = Document::parse(Value::Object(fields.clone()).to_string());
        document.and_then(|it| read_step::lone_action(it.root())).map_err(|error| error.message().to_owned())
    }
}
