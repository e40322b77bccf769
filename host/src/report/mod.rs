//! What the policies make of past sessions, added up.
