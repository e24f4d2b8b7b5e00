//! Scenario files: bytes, then text, then a tree, then a scenario; and the way back.

mod error;
mod fields;
mod json;
mod read;
mod read_step;
mod scalar;
mod syntax;
mod write;

use std::fmt::{self, Debug, Display};

use serde_json::{Map, Value};

use super::place::Turn;
use super::{Action, Place, Scenario, limits};
pub use error::ParseError;
use json::Json;

/// The version of the format.
const VERSION: u64 = 1;

/// A scenario's file, kept so that a fault which is found later still gets a line and a column.
pub struct ScenarioText(String);

impl ScenarioText {
    /// Takes UTF-8, or UTF-16 with a byte-order mark.
    pub fn new(bytes: &[u8]) -> Result<Self, ParseError> {
        if bytes.len() > limits::FILE_BYTES {
            return Err(ParseError::new("", 0..0, "the file exceeds the limit of 16 MiB"));
        }
        let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
        let text = text.trim_start_matches('\u{FEFF}');
        if malformed {
            let at = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            let message = format!("this is not valid {}: save the file as UTF-8", encoding.name());
            return Err(ParseError::new(text, at..at + char::REPLACEMENT_CHARACTER.len_utf8(), message));
        }
        Ok(Self(text.to_owned()))
    }

    /// The scenario that it describes, validated.
    pub fn scenario(&self) -> Result<Scenario, ParseError> {
        let scenario = read::scenario(Json::new(&self.0, &syntax::parse(&self.0)?))?;
        scenario.validate().map_err(|invalid| self.error_at(invalid.place(), invalid.message()))?;
        Ok(scenario)
    }

    /// An error that points at `place`, or at the nearest part around it that the file has.
    pub fn error_at(&self, place: &Place, message: impl Display) -> ParseError {
        let tree = match syntax::parse(&self.0) {
            Ok(tree) => tree,
            Err(error) => return error,
        };
        let mut found = Json::new(&self.0, &tree);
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
        Turn::Word(word) => from.find_last(&|json| json.spells(word)),
    }
}

impl Scenario {
    /// Reads and validates a file: JSON, with any comments and trailing commas, as [`ScenarioText::new`] takes it.
    pub fn parse(bytes: &[u8]) -> Result<Self, ParseError> {
        ScenarioText::new(bytes)?.scenario()
    }
}

impl Action {
    /// Reads `do` and its fields, and no others. The error says what is wrong.
    pub(crate) fn from_json(fields: &Map<String, Value>) -> Result<Self, String> {
        let text = Value::Object(fields.clone()).to_string();
        let action = syntax::parse(&text).and_then(|tree| read_step::lone_action(Json::new(&text, &tree)));
        action.map_err(|error| error.message().to_owned())
    }
}
