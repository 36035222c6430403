import { LAB, MODEL_URL, tool } from "../lab.js";

export const name = "qwen";
export const title = "Qwen Code";
export const install = { folder: "qwen-code", name: "@qwen-code/qwen-code", version: "0.24.4" };

export const has = ["workdir"];
export const cannot = {
  relativeWorkdir: "Qwen Code takes only an absolute one.",
  workspaceWorkdir: "The shell cannot tell that from none, so the call is denied. `cd DIR && COMMAND` gets there.",
};

const QWEN = `${LAB}/qwen-code/node_modules/.bin/qwen`;

/** Its file tools take only absolute paths, so the model starts from the last notice, or else from the system prompt. */
const HERE = '<<last:(?:working directory is (?:the workspace, )?\\\\"|working in the directory: )(/[^\\\\]*)>>';
const absolute = (path = "") => (path.startsWith("/") ? path : `${HERE}/${path}`);

export const tools = {
  shell: (command, { workdir } = {}) => tool("run_shell_command", { command, directory: workdir }),
  read: (path) => tool("read_file", { file_path: absolute(path) }),
  write: (path) => tool("write_file", { file_path: absolute(path), content: "x" }),
  edit: (path) => tool("edit", { file_path: absolute(path), old_string: "old", new_string: "new" }),
  glob: (pattern) => tool("glob", { pattern, path: absolute() }),
  grep: (pattern, path) => tool("grep_search", { pattern, path: absolute(path) }),
  cd: (args) => tool("mcp__cdsh__cd", args),
  subagent: (script) =>
    tool("agent", {
      description: "step",
      prompt: `script:${script} The working directory is "${HERE}".`,
      subagent_type: "general-purpose",
      run_in_background: false,
    }),
};

export function configure(rig, settings) {
  Object.assign(rig.env, { OPENAI_BASE_URL: `${MODEL_URL}/v1`, OPENAI_API_KEY: "dummy", OPENAI_MODEL: "model" });
  rig.writeJson("home/.qwen/settings.json", {
    security: { auth: { selectedType: "openai" } },
    privacy: { usageStatisticsEnabled: false },
    general: { enableAutoUpdate: false },
    memory: { enableManagedAutoMemory: false },
    // The scripts repeat themselves.
    model: { skipLoopDetection: true },
    ...settings,
  });
}

export function turn(rig, scripts, { resume, launcher = ["cdsh", "run", "--"], ...options } = {}) {
  return rig.jailed([...launcher, QWEN, "--yolo", ...(resume ? ["-c"] : []), "-p", "script:main"], scripts, options);
}

export const terminal = {
  launcher: ["cdsh", "run", "--"],
  // Its default mode asks a model about each call, in place of the user.
  command: (_, { resume }) => [QWEN, "--approval-mode", "default", ...(resume ? ["-c"] : [])],
  ready: "Type your message",
  busy: /esc to cancel/,
  questions: [[/Yes, allow once/, "Enter"]],
  quit: "/quit",
};
