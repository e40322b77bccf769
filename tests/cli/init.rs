//! `init`, and the files that policies bring.
