//! The measure.
