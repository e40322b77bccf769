mod calls;
mod shell;
#[cfg(feature = "cli")]
mod wire;
