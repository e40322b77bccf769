use std::process::ExitCode;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use super::{Global, output};
use crate::events::Origin;
use crate::harnesses::{self, wiring};
use crate::{Host, Options};

/// Serve the active policies' tools over MCP, on stdin and stdout
#[derive(clap::Args)]
pub struct Mcp {}

impl Mcp {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let host = Host::open(Options {
            one_shot: false,
            managed_only: harnesses::is_disabled(),
            ..global.options().harness("mcp")
        })?;
        host.plan.errors.iter().for_each(|error| output::error(error));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let served = runtime.block_on(async {
            match Tools(Arc::new(Mutex::new(host))).serve(rmcp::transport::stdio()).await {
                Err(ServerInitializeError::ConnectionClosed(_)) => {}
                session => drop(session.context("the MCP session did not start")?.waiting().await?),
            }
            Ok(ExitCode::SUCCESS)
        });
        // Otherwise the runtime would wait for its reader of stdin.
        runtime.shutdown_background();
        served
    }
}

struct Tools(Arc<Mutex<Host>>);

impl Tools {
    /// On a thread that may block: a policy that prints makes WASI wait, which panics in a task.
    async fn with_host<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Host) -> T + Send + 'static,
    ) -> Result<T, ErrorData> {
        let host = self.0.clone();
        let done = tokio::task::spawn_blocking(move || {
            work(&mut host.lock().unwrap_or_else(PoisonError::into_inner))
        });
        done.await.map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(wiring::NAME, env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.with_host(Host::tools).await?;
        let tools = tools.into_iter().map(|tool| {
            Tool::new(tool.name, tool.description, rmcp::model::object(tool.parameters))
        });
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        // The session comes from the hook that announced the call.
        let origin = Origin { cwd: std::env::current_dir().ok(), ..Origin::default() };
        let input = call.arguments.unwrap_or_default().into();
        let output = self.with_host(move |host| host.run_tool(&call.name, &input, origin)).await?;
        let content = vec![ContentBlock::text(output.text)];
        Ok(if output.is_error {
            CallToolResult::error(content)
        } else {
            CallToolResult::success(content)
        }
        .into())
    }
}
