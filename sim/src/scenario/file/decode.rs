use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::ParseError;
use crate::scenario::limits;

/// The text of a file, without byte-order marks.
pub(super) fn decode(bytes: &[u8]) -> Result<String, ParseError> {
    if bytes.len() > limits::FILE_BYTES {
        return Err(ParseError::new("", 0..0, "the file exceeds the limit of 16 MiB"));
    }
    // JSON starts with an ASCII character, so its zero bytes give away an encoding that has no mark.
    let encoding = match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] | [1..=127, 0, 0, 0, ..] | [0, 0, 0, 1..=127, ..] => {
            return Err(ParseError::new("", 0..0, "the file is UTF-32 or binary: save it as UTF-8"));
        }
        [1..=127, 0, ..] => UTF_16LE,
        [0, 1..=127, ..] => UTF_16BE,
        _ => Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding),
    };
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let room = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
    let mut text = String::with_capacity(room.expect("the size was checked"));
    let (result, _) = decoder.decode_to_string_without_replacement(bytes, &mut text, true);
    text.drain(..text.len() - text.trim_start_matches('\u{FEFF}').len());
    if result == DecoderResult::InputEmpty {
        return Ok(text);
    }
    let at = text.len();
    text.push(char::REPLACEMENT_CHARACTER);
    Err(ParseError::new(
        &text,
        at..text.len(),
        format!("this is not valid {}: save the file as UTF-8", encoding.name()),
    ))
}
