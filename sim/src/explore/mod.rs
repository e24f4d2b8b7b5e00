//! Many runs: sweeps, hunts and shrinking.
