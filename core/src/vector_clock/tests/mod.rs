mod cluster;
mod codec;
mod config;
mod merge;
mod rules;
