import { LAB, MODEL_URL, tool } from "../lab.js";

export const name = "gemini";
export const title = "Gemini CLI";
export const install = { folder: "gemini-cli", name: "@google/gemini-cli", version: "0.72.0" };

export const has = ["workdir"];
export const cannot = {
  searchFolder: "Gemini CLI looks for the folder in the workspace before any hook runs. An absolute path works.",
  subagentMoves: "Hooks cannot tell a subagent from its parent, so moves are refused while one runs.",
};

const GEMINI = `${LAB}/gemini-cli/node_modules/.bin/gemini`;

export const tools = {
  shell: (command, { workdir } = {}) => tool("run_shell_command", { command, dir_path: workdir }),
  read: (file_path) => tool("read_file", { file_path }),
  write: (file_path) => tool("write_file", { file_path, content: "x" }),
  edit: (file_path) => tool("replace", { file_path, old_string: "old", new_string: "new", instruction: "edit" }),
  list: (dir_path) => tool("list_directory", { dir_path }),
  glob: (pattern) => tool("glob", { pattern }),
  grep: (pattern, dir_path) => tool("grep_search", { pattern, dir_path }),
  cd: (args) => tool("mcp_cdsh_cd", args),
  subagent: (script) => tool("invoke_agent", { agent_name: "helper", prompt: `script:${script}` }),
  subagentEnd: () => tool("complete_task", { result: "ok" }),
};

export function configure(rig, security) {
  Object.assign(rig.env, {
    GEMINI_API_KEY: "dummy",
    GOOGLE_GEMINI_BASE_URL: MODEL_URL,
    GEMINI_CLI_TRUST_WORKSPACE: "true",
  });
  rig.writeJson("home/.gemini/settings.json", {
    security: { auth: { selectedType: "gemini-api-key" }, ...security },
    privacy: { usageStatisticsEnabled: false },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    // The scripts repeat themselves.
    model: { name: "gemini-2.5-pro", disableLoopDetection: true },
  });
  rig.write("home/.gemini/agents/helper.md", "---\nname: helper\ndescription: Helps\n---\nHelp.\n");
}

/** `resume` is true for the latest conversation, or an id. */
export function commandLine({ resume, args = ["--yolo"], prompt = "script:main", launcher = ["cdsh", "run", "--"] }) {
  const resumed = resume ? ["--resume", resume === true ? "latest" : resume] : [];
  return [...launcher, GEMINI, ...args, ...resumed, "-p", prompt];
}

export function turn(rig, scripts, options = {}) {
  return rig.jailed(commandLine(options), scripts, options);
}

export const terminal = {
  launcher: ["cdsh", "run", "--"],
  command: (_, { resume }) => [GEMINI, ...(resume ? ["--resume", "latest"] : [])],
  ready: "Type your message",
  busy: /esc to cancel/,
  questions: [
    [/Allow once/, "Enter"],
    // The second answer is "Yes, and remember".
    [/Do you trust the following folders/, "2"],
  ],
  // Without the comma it offers to complete the path, and then Enter only takes the offer.
  addFolder: (path) => `/directory add ${path},`,
  quit: "/quit",
};
