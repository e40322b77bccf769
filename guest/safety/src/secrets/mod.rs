//! What holds a secret, and whether a line would show it.

mod exposure;
mod names;

pub use exposure::{Form, is_shown};
pub use names::{
    FILE_MENTIONS, VARIABLE_MENTIONS, is_env_file, is_secret_file, is_secret_variable,
};
