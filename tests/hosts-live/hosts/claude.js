import { LAB, MODEL_URL, tool } from "../lab.js";

export const name = "claude";
export const title = "Claude Code";
export const install = { folder: "claude-code", name: "@anthropic-ai/claude-code", version: "2.1.358" };

export const has = [];
export const cannot = {
  editAfterTool: "Until the next command, Edit needs an absolute path, and the model is given it.",
};

export const CLAUDE = `${LAB}/claude-code/node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`;
export const MODEL = ["--model", "claude-sonnet-4-5"];
export const EVERY_TOOL = [
  "--allowedTools",
  "Bash,Read,Write,Edit,Glob,Grep,Agent,EnterWorktree,ExitWorktree,mcp__cdsh__cd",
];

export const tools = {
  shell: (command, more) => tool("Bash", { command, ...more }),
  read: (file_path) => tool("Read", { file_path }),
  write: (file_path) => tool("Write", { file_path, content: "x" }),
  edit: (file_path) => tool("Edit", { file_path, old_string: "old", new_string: "new" }),
  glob: (pattern) => tool("Glob", { pattern }),
  grep: (pattern, path) => tool("Grep", { pattern, path }),
  cd: (args) => tool("mcp__cdsh__cd", args),
  subagent: (script, more) =>
    tool("Agent", {
      description: "step",
      prompt: `script:${script}`,
      subagent_type: "general-purpose",
      run_in_background: false,
      ...more,
    }),
};

export function configure(rig, { permissions, ...settings } = {}) {
  Object.assign(rig.env, {
    ANTHROPIC_BASE_URL: MODEL_URL,
    ANTHROPIC_API_KEY: "dummy",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_TMPDIR: rig.mkdir("home/tmp"),
    DISABLE_AUTOUPDATER: "1",
  });
  const trusted = { hasTrustDialogAccepted: true };
  rig.writeJson("home/.claude/settings.json", { permissions: { defaultMode: "default", ...permissions }, ...settings });
  rig.writeJson("home/.claude.json", {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: ["dummy"], rejected: [] },
    projects: { [rig.ws]: trusted, [rig.other]: trusted },
  });
}

export function turn(rig, scripts, { resume, start = [], args = EVERY_TOOL, launcher = [], ...options } = {}) {
  const argv = [...launcher, CLAUDE, ...(resume ? ["-c"] : start), "-p", "script:main", ...MODEL, ...args];
  return rig.jailed(argv, scripts, options);
}

export const terminal = {
  command: (_, { resume }) => [CLAUDE, ...MODEL, ...(resume ? ["-c"] : [])],
  ready: /for shortcuts|\((main|task.*)\)/,
  hasStatusLine: true,
  searchesByShell: true,
  busy: /esc to interrupt/,
  questions: [[/Do you want to/, "Enter"]],
  quit: "/exit",
};
