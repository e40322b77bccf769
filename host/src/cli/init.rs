#[derive(clap::Args)]
pub struct Init;

impl Init {
    pub fn run(self, _: &super::Global) -> anyhow::Result<std::process::ExitCode> {
        anyhow::bail!("not built yet")
    }
}
