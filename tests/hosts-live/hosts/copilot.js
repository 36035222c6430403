import { LAB, MODEL_URL, patchText, tool } from "../lab.js";

export const name = "copilot";
export const title = "Copilot CLI";
export const install = { folder: "copilot", name: "@github/copilot", version: "1.0.102" };

export const has = [];
export const cannot = {};

const COPILOT = `${LAB}/copilot/node_modules/@github/copilot-linux-${process.arch}/copilot`;

export const tools = {
  shell: (command) => tool("bash", { command, description: "step" }),
  read: (path) => tool("view", { path }),
  write: (path) => tool("create", { path, file_text: "x" }),
  edit: (path) => tool("edit", { path, old_str: "old", new_str: "new" }),
  patch: (body) => ({ tool: "apply_patch", input: patchText(body) }),
  glob: (pattern) => tool("glob", { pattern }),
  grep: (pattern, paths) => tool("grep", { pattern, paths }),
  cd: (args) => tool("cdsh-cd", args),
  subagent: (script) =>
    tool("task", {
      name: "helper",
      description: "step",
      prompt: `script:${script}`,
      agent_type: "general-purpose",
      mode: "sync",
    }),
};

export function configure(rig) {
  Object.assign(rig.env, {
    COPILOT_OFFLINE: "true",
    COPILOT_AUTO_UPDATE: "false",
    COPILOT_MODEL: "model",
    COPILOT_PROVIDER_BASE_URL: `${MODEL_URL}/v1`,
    COPILOT_PROVIDER_API_KEY: "dummy",
  });
}

/** It offers patches only to GPT models, in place of `create` and `edit`. */
export function turn(rig, scripts, { resume, patches, args = ["--allow-all-tools"], ...options } = {}) {
  const argv = [COPILOT, ...args, ...(resume ? ["--continue"] : []), "-p", "script:main"];
  return rig.jailed(argv, scripts, { env: patches ? { COPILOT_MODEL: "gpt-5.4" } : {}, ...options });
}

export const terminal = {
  command: (_, { resume }) => [COPILOT, ...(resume ? ["--continue"] : [])],
  ready: "commands",
  busy: /[Ee]sc to cancel|esc cancel/,
  questions: [[/Do you (trust|want to)/, "Enter"]],
  quit: "/exit",
};
