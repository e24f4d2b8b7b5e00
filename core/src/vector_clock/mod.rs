//! The Akka and Pekko model: a vector-clocked document with a seen set.
