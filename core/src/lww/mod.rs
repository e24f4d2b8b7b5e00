//! The status quo: records that merge one by one, the higher version winning.
