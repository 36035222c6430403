import { LAB, MODEL_URL, patchText, tool } from "../lab.js";

export const name = "opencode";
export const title = "OpenCode";
export const install = { folder: "opencode-ai", name: "opencode-ai", version: "1.19.5" };

export const has = ["workdir"];
export const cannot = {};

export const OPENCODE = `${LAB}/opencode-ai/node_modules/opencode-linux-${process.arch}/bin/opencode`;

export const tools = {
  shell: (command, more) => tool("bash", { command, description: "step", ...more }),
  read: (filePath) => tool("read", { filePath }),
  write: (filePath) => tool("write", { filePath, content: "x" }),
  edit: (filePath) => tool("edit", { filePath, oldString: "old", newString: "new" }),
  patch: (body) => tool("apply_patch", { patchText: patchText(body) }),
  glob: (pattern) => tool("glob", { pattern }),
  grep: (pattern, path) => tool("grep", { pattern, path }),
  cd: (args) => tool("cd", args),
  subagent: (script) => tool("task", { description: "step", prompt: `script:${script}`, subagent_type: "general" }),
};

export function configure(rig, settings, brand = name) {
  for (const feature of ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE"])
    rig.env[`${brand.toUpperCase()}_DISABLE_${feature}`] = "1";
  Object.assign(rig.env, { npm_config_offline: "true", npm_config_fetch_retries: "0" });
  const scripted = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: `${MODEL_URL}/v1`, apiKey: "dummy" },
    models: { model: {}, "gpt-5": {} },
  };
  rig.writeJson(`home/.config/${brand}/${brand}.json`, {
    autoupdate: false,
    share: "disabled",
    model: "scripted/model",
    provider: { scripted },
    ...settings,
  });
}

/** OpenCode offers patches only to GPT models, in place of `write` and `edit`. */
export function turn(rig, scripts, { resume, patches, ...options } = {}) {
  const args = [...(resume ? ["-c"] : []), ...(patches ? ["-m", "scripted/gpt-5"] : [])];
  return rig.jailed([OPENCODE, "run", ...args, "script:main"], scripts, options);
}

export const terminal = {
  command: (_, { resume }) => [OPENCODE, ...(resume ? ["-c"] : [])],
  ready: "ctrl+p commands",
  busy: /esc interrupt/,
  questions: [[/Allow once/, "Enter"]],
  quit: "/exit",
};
