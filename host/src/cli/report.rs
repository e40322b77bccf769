#[derive(clap::Args)]
pub struct Report;

impl Report {
    pub fn run(self, _: &super::Global) -> anyhow::Result<std::process::ExitCode> {
        anyhow::bail!("not built yet")
    }
}
