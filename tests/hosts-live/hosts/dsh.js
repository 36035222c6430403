import { readFileSync } from "node:fs";
import { join } from "node:path";
import { LAB, MODEL_URL, tool } from "../lab.js";

const VERSION = "0.1.0-rc.8";

// npm takes many minutes to resolve dsh's peer dependencies, so they are named here and it is told not to try.
const PEERS = `anonymous-user-id atomic-write bash-local code-runtime compaction fs invariants output-retention sandbox
  scope session-telemetry session-title-llm shell spill subagent-in-process-driver timeout workflow`.split(/\s+/);

// This dsh does not start with later ones.
const CORDIS_PLUGINS = ["group@1.0.1", "hmr@1.0.16", "include@1.0.6", "loader@1.0.2", "timer@1.1.3"];

export const name = "dsh";
export const title = "dsh";
export const install = {
  folder: "dsh",
  name: "@deepseek-ai/dsh",
  version: VERSION,
  args: [
    "--legacy-peer-deps",
    "--save-exact",
    ...PEERS.map((peer) => `@deepseek-ai/dsh-${peer}@${VERSION}`),
    "@deepseek-ai/cordis@4.0.1",
    ...CORDIS_PLUGINS.map((plugin) => `@deepseek-ai/cordis-plugin-${plugin}`),
  ],
};

export const has = ["workdir"];
export const cannot = {};

/** dsh sends the notice inside a snapshot of its own, which withdraws every earlier one. */
export const withdrawal = "This snapshot supersedes";

export const DSH = ["node", "--expose-internals", `${LAB}/dsh/node_modules/@deepseek-ai/dsh/lib/bin.js`];
export const ID = "session-one";

export const tools = {
  shell: (command, more) => tool("bash", { command, description: "step", ...more }),
  read: (file_path) => tool("read", { file_path }),
  write: (file_path) => tool("write", { file_path, content: "x" }),
  edit: (file_path) => tool("edit", { file_path, old_string: "old", new_string: "new" }),
  glob: (pattern) => tool("glob", { pattern }),
  grep: (pattern, path) => tool("grep", { pattern, path }),
  cd: (args) => tool("cd", args),
  subagent: (script) => tool("subagent", { description: "task", prompt: `script:${script}`, run_in_background: false }),
};

export function configure(rig) {
  Object.assign(rig.env, {
    DSH_HOME: `${rig.home}/dsh home #1`,
    DEEPSEEK_API_KEY: "dummy",
    DEEPSEEK_BASE_URL: MODEL_URL,
    DSH_TELEMETRY_DISABLED: "1",
  });
}

/** One run of `dsh web`, with the actions of dsh-user.js. Returns what each action gave. */
export async function act(rig, actions, scripts = {}, { preset, ...options } = {}) {
  const file = rig.writeJson("model/actions.json", { id: ID, preset, actions });
  await rig.jailed([process.execPath, join(import.meta.dir, "../dsh-user.js"), file, ...DSH], scripts, options);
  return JSON.parse(readFileSync(file, "utf8"));
}

/** Every run opens the same conversation, so each but the first resumes. */
export const turn = (rig, scripts, options) => act(rig, [["prompt", "script:main"]], scripts, options);
