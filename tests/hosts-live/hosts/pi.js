import { LAB, MODEL_URL, tool } from "../lab.js";

export const name = "pi";
export const title = "pi";
export const install = { folder: "pi-coding-agent", name: "@earendil-works/pi-coding-agent", version: "1.11.0" };

export const has = [];
export const cannot = {};

const PI = `${LAB}/pi-coding-agent/node_modules/.bin/pi`;
const TOOLS = ["--tools", "bash,read,write,edit,grep,ls,cd,delegate"];

// pi leaves subagents to extensions, which start another pi as this one does.
const DELEGATE = `import { execFileSync } from "node:child_process";
export default (pi) => pi.registerTool({
  name: "delegate", label: "delegate", description: "Runs a subagent",
  parameters: { type: "object", properties: { prompt: { type: "string" } } },
  async execute(_, { prompt }) {
    const output = execFileSync(${JSON.stringify(PI)}, ["--no-session", "-p", prompt], { input: "" });
    return { content: [{ type: "text", text: output.toString() }] };
  },
});`;

export const tools = {
  shell: (command) => tool("bash", { command }),
  read: (path) => tool("read", { path }),
  write: (path) => tool("write", { path, content: "x" }),
  edit: (path) => tool("edit", { path, edits: [{ oldText: "old", newText: "new" }] }),
  list: (path) => tool("ls", { path }),
  grep: (pattern, path) => tool("grep", { pattern, path }),
  cd: (args) => tool("cd", args),
  subagent: (script) => tool("delegate", { prompt: `script:${script}` }),
};

export function configure(rig) {
  Object.assign(rig.env, { PI_OFFLINE: "1", PI_TELEMETRY: "0", PI_SKIP_VERSION_CHECK: "1" });
  rig.writeJson("home/.pi/agent/settings.json", { defaultProvider: "scripted", defaultModel: "model" });
  const scripted = {
    baseUrl: `${MODEL_URL}/v1`,
    api: "openai-completions",
    apiKey: "dummy",
    models: [{ id: "model" }],
  };
  rig.writeJson("home/.pi/agent/models.json", { providers: { scripted } });
  rig.write("home/.pi/agent/extensions/delegate.js", DELEGATE);
}

export function turn(rig, scripts, { resume, prompts = ["script:main"], ...options } = {}) {
  const args = [...TOOLS, ...(resume ? ["-c"] : [])];
  return rig.jailed([PI, ...args, "-p", ...prompts], scripts, options);
}

export const terminal = {
  command: (_, { resume }) => [PI, ...TOOLS, ...(resume ? ["-c"] : [])],
  ready: "128k",
  hasStatusLine: true,
  busy: /Working/,
  questions: [],
  quit: "/quit",
};
