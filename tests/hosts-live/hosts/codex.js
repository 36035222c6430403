import { LAB, MODEL_URL, patchText, tool } from "../lab.js";

export const name = "codex";
export const title = "Codex";
export const install = { folder: "codex", name: "@openai/codex", version: "0.177.3" };

export const has = ["workdir"];
export const cannot = {
  relativeWorkdir: "Codex resolves it against the workspace before any hook sees it.",
  workspaceWorkdir: "A hook cannot tell that from no workdir. `cd DIR && COMMAND` gets there.",
};

const [FOLDER, TRIPLE] = process.arch === "arm64" ? ["arm64", "aarch64"] : ["x64", "x86_64"];
export const CODEX = `${LAB}/codex/node_modules/@openai/codex-linux-${FOLDER}/vendor/${TRIPLE}-unknown-linux-musl/bin/codex`;

export const AGENT = "<<last:agent_id[^0-9a-f]*([0-9a-f-]{36})>>";
export const agents = (name, args) => ({ ...tool(name, args), namespace: "multi_agent_v1" });
export const awaitAgent = () => agents("wait_agent", { targets: [AGENT], timeout_ms: 600_000 });

const patch = (body) => ({ tool: "apply_patch", input: patchText(body) });

export const tools = {
  // Codex answers after ten seconds by default, whether or not the command has ended.
  shell: (cmd, more) => tool("exec_command", { cmd, yield_time_ms: 30_000, ...more }),
  write: (path) => patch(`*** Add File: ${path}\n+x`),
  edit: (path) => patch(`*** Update File: ${path}\n@@\n-old\n+new`),
  patch,
  cd: (args) => ({ ...tool("cd", args), namespace: "mcp__cdsh" }),
  subagent: (script) => [
    agents("spawn_agent", { message: `script:${script}` }),
    awaitAgent(),
    agents("close_agent", { target: AGENT }),
  ],
};

export function configure(rig) {
  rig.env.MOCK_KEY = "dummy";
  rig.write(
    "home/.codex/config.toml",
    `model = "gpt-5.5"
model_provider = "scripted"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
analytics.enabled = false
model_providers.scripted = { name = "scripted", base_url = "${MODEL_URL}/v1", env_key = "MOCK_KEY", wire_api = "responses" }
projects."${rig.ws}".trust_level = "trusted"
`,
  );
}

export function turn(
  rig,
  scripts,
  { resume, args = resume ? ["resume", "--last"] : [], trusted = true, ...options } = {},
) {
  const argv = [CODEX, "exec", ...args, ...(trusted ? ["--dangerously-bypass-hook-trust"] : []), "script:main"];
  return rig.jailed(argv, scripts, options);
}

export const terminal = {
  command: (_, { resume }) => [CODEX, ...(resume ? ["resume", "--last"] : [])],
  ready: "for shortcuts",
  busy: /esc to interrupt/,
  questions: [
    [/Hooks need review/, "Down", "Enter"],
    [/Use existing model/, "Down", "Enter"],
    [/Would you like to/, "Enter"],
  ],
  quit: "/quit",
};
