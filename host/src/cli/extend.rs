#[derive(clap::Args)]
pub struct Extend;

impl Extend {
    pub fn run(self, _: &super::Global) -> anyhow::Result<std::process::ExitCode> {
        anyhow::bail!("not built yet")
    }
}
