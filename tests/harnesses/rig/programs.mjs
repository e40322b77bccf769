// How each real program is found, pointed at the scripted model, and run headless.
import { join } from "node:path";

const modules = join(import.meta.dirname, "../node_modules");

export const PROGRAMS = {
  pi: {
    path: join(modules, ".bin/pi"),
    env: () => ({ PI_OFFLINE: "1", PI_SKIP_VERSION_CHECK: "1", PI_TELEMETRY: "0" }),
    homeFiles: (baseUrl) => ({
      ".pi/agent/models.json": {
        providers: { mock: { baseUrl, api: "anthropic-messages", apiKey: "dummy", models: [{ id: "mock-1" }] } },
      },
    }),
    firstHomeFiles: {
      // pi compacts only what lies beyond the recent tokens that it keeps.
      ".pi/agent/settings.json": { defaultProvider: "mock", defaultModel: "mock-1", compaction: { keepRecentTokens: 1 } },
    },
    args: ({ prompt, resume, trusted, args }) => [
      ...["--mode", "json", ...(trusted ? ["--approve"] : []), ...(resume ? ["-c"] : [])],
      ...[...args, "-p", prompt],
    ],
  },

  claude: {
    path: join(modules, `@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`),
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "dummy",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_MAX_RETRIES: "0",
      DISABLE_AUTOUPDATER: "1",
      DISABLE_TELEMETRY: "1",
    }),
    homeFiles: () => ({}),
    firstHomeFiles: {},
    args: ({ prompt, resume, args }) => [
      ...["--output-format", "stream-json", "--verbose", "--include-hook-events", "--permission-mode", "default"],
      ...["--allowedTools", "Bash,Read,Write,Edit,Agent,Skill,mcp__harness-host,mcp__plugin_harness-host_harness-host"],
      ...[...(resume ? ["-c"] : []), ...args, "-p", prompt],
    ],
  },

  codex: {
    path: join(modules, ".bin/codex"),
    env: () => ({ MOCK_KEY: "dummy" }),
    homeFiles: (url, existing) => ({
      ".codex/config.toml": existing(".codex/config.toml").replace(/base_url = "[^"]*"/, `base_url = "${url}/v1"`),
    }),
    firstHomeFiles: {
      ".codex/config.toml": `model = "gpt-5.5"
model_provider = "mock"
approval_policy = "never"
check_for_update_on_startup = false

[model_providers.mock]
name = "mock"
base_url = ""
env_key = "MOCK_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[analytics]
enabled = false

[feedback]
enabled = false

[features]
apps = false
remote_plugin = false
daemon_auto_start = false
daemon_updates = false
`,
    },
    args: ({ prompt, resume, trusted, args }) => [
      ...["exec", "--json", "-s", "danger-full-access", ...(trusted ? ["--trust", "--dangerously-bypass-hook-trust"] : [])],
      ...[...args, ...(resume ? ["resume", "--last"] : []), prompt],
    ],
  },

  copilot: {
    path: join(modules, `@github/copilot-${process.platform}-${process.arch}/copilot`),
    env: (url) => ({
      COPILOT_OFFLINE: "true",
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: "dummy",
      COPILOT_MODEL: "mock-1",
    }),
    homeFiles: () => ({}),
    firstHomeFiles: {},
    args: ({ prompt, resume, trusted, args }) => [
      ...["--allow-all-tools", "--output-format", "json", ...(trusted ? ["--trust-folder"] : [])],
      ...[...(resume ? ["--continue"] : []), ...args, "-p", prompt],
    ],
  },

  gemini: {
    path: join(modules, ".bin/gemini"),
    env: (url) => ({ GEMINI_API_KEY: "dummy", GOOGLE_GEMINI_BASE_URL: url, GEMINI_CLI_TRUST_WORKSPACE: "true", GEMINI_CLI_NO_RELAUNCH: "true" }),
    homeFiles: () => ({}),
    firstHomeFiles: {
      ".gemini/settings.json": {
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        // Its own loop detection would end a scripted loop.
        model: { disableLoopDetection: true },
      },
    },
    args: ({ prompt, resume, args }) => [
      ...["-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-o", "stream-json"],
      ...[...(resume ? ["--resume", "latest"] : []), ...args, "-p", prompt],
    ],
  },

  opencode: {
    path: join(modules, `opencode-${process.platform}-${process.arch}/bin/opencode`),
    env: () => ({
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      npm_config_offline: "true",
    }),
    homeFiles: (url) => ({
      ".config/opencode/opencode.json": {
        model: "mock/mock-opencode",
        provider: {
          mock: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/v1`, apiKey: "dummy" },
            models: { "mock-opencode": { limit: { context: 100_000, output: 4000 } } },
          },
        },
      },
    }),
    firstHomeFiles: {},
    args: ({ prompt, resume, args }) => ["run", "--format", "json", ...(resume ? ["-c"] : []), ...args, prompt],
  },
};

/** Those that `start` supervises. Most tests keep to these, as the others are slow to start. */
export const HARNESSES = ["pi", "claude", "codex"];
export const ALL_HARNESSES = Object.keys(PROGRAMS);
