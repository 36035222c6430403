import type { HostEntry } from "../adapter/contract.ts";
import { DENIAL_READERS } from "../guard/host-denials.ts";
import type { Installer } from "../install/contract.ts";
import { STORAGES } from "../relocate/storage.ts";
import { addHostVariables } from "../session/identity.ts";
import { CdshError, EXIT } from "../system/errors.ts";
import { printable } from "../system/text.ts";
import { HOST_FILES, type HostFiles } from "../worktree/prepare/host-files.ts";

/** The only list of hosts. Where two hosts' id variables are set, the earlier one's wins. */
export const HOSTS: (HostEntry & HostFiles)[] = [
  {
    name: "dsh",
    instructions: ["AGENTS.md", "AGENTS.local.md", "CLAUDE.md", "CLAUDE.local.md"],
    sessionVariable: "DSH_SESSION_ID",
    shell: { marks: ["DSH_CDSH_CALL"], load: () => import("./dsh/shell-call.ts") },
    resume: { unknown: "web" },
    adapter: () => import("./dsh/adapter.ts"),
    install: () => import("./dsh/install.ts"),
    storage: () => import("./dsh/storage.ts"),
  },
  {
    name: "pi",
    instructions: ["AGENTS.md", "AGENTS.override.md", "CLAUDE.md", ".pi/SYSTEM.md", ".pi/APPEND_SYSTEM.md"],
    sessionVariable: "PI_SESSION_ID",
    resume: { byId: "--session ", unknown: "--resume" },
    adapter: () => import("./pi/adapter.ts"),
    install: () => import("./pi/install.ts"),
    storage: () => import("./pi/storage.ts"),
  },
  {
    name: "codex",
    instructions: ["AGENTS.md", "AGENTS.override.md"],
    worktreeFolder: "/.codex/worktrees/",
    sessionVariable: "CODEX_THREAD_ID",
    callVariable: "CODEX_TOOL_CALL_ID",
    launch: () => import("./codex/install.ts"),
    resume: { byId: "resume ", unknown: "resume" },
    adapter: () => import("./codex/adapter.ts"),
    install: () => import("./codex/install.ts"),
    storage: () => import("./codex/storage.ts"),
  },
  {
    name: "claude",
    instructions: ["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/"],
    worktreeFolder: "/.claude/worktrees/",
    sessionVariable: "CLAUDE_CODE_SESSION_ID",
    shell: {
      marks: ["CLAUDE_CODE_SHELL", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT"],
      load: () => import("./claude/shell-call.ts"),
    },
    resume: { byId: "--resume ", unknown: "--resume" },
    adapter: () => import("./claude/adapter.ts"),
    install: () => import("./claude/install.ts"),
    storage: () => import("./claude/storage.ts"),
  },
  {
    name: "gemini",
    instructions: ["GEMINI.md"],
    worktreeFolder: "/.gemini/worktrees/",
    shell: { marks: ["GEMINI_CLI", "GEMINI_SESSION_ID"], load: () => import("./gemini/shell-call.ts") },
    launch: () => import("./gemini/launch.ts"),
    helper: () => import("./gemini/reporter/report.ts"),
    resume: { byId: "--resume ", unknown: "--resume" },
    adapter: () => import("./gemini/adapter.ts"),
    install: () => import("./gemini/install.ts"),
    storage: () => import("./gemini/storage.ts"),
  },
  {
    name: "opencode",
    instructions: ["AGENTS.md", "CLAUDE.md", "CONTEXT.md"],
    worktreeFolder: "/opencode/worktree/",
    shell: { marks: ["OPENCODE_PID"], load: () => import("./opencode/shell-call.ts") },
    resume: { byId: "--session ", unknown: "--continue" },
    adapter: () => import("./opencode/adapter.ts"),
    install: () => import("./opencode/install.ts"),
    storage: () => import("./opencode/storage.ts"),
  },
  {
    name: "kilo",
    instructions: ["AGENTS.md", "CLAUDE.md", "CONTEXT.md", ".kilo/rules/", ".kilocode/rules/"],
    worktreeFolder: "/.kilo/worktrees/",
    shell: { marks: ["KILO_PID"], load: () => import("./opencode/shell-call.ts") },
    resume: { byId: "--session ", unknown: "--continue" },
    adapter: () => import("./kilo/adapter.ts"),
    install: () => import("./kilo/install.ts"),
    storage: () => import("./kilo/storage.ts"),
  },
  {
    name: "copilot",
    instructions: ["AGENTS.md", ".github/copilot-instructions.md", ".github/instructions/"],
    sessionVariable: "COPILOT_AGENT_SESSION_ID",
    commandVariable: "COPILOT_CLI",
    launch: () => import("./copilot/install.ts"),
    resume: { byId: "--resume=", unknown: "--resume" },
    adapter: () => import("./copilot/adapter.ts"),
    install: () => import("./copilot/install.ts"),
    storage: () => import("./copilot/storage.ts"),
  },
  {
    name: "qwen",
    instructions: ["QWEN.md", "AGENTS.md", ".qwen/QWEN.local.md", ".qwen/rules/"],
    worktreeFolder: "/.qwen/worktrees/",
    sessionVariable: "QWEN_CODE_SESSION_ID",
    shell: { marks: ["QWEN_CODE_SESSION_ID"], load: () => import("./qwen/shell-call.ts") },
    launch: async () => {
      const { launchOptions, withoutCommas } = await import("./gemini/launch.ts");
      return { launchOptions, acceptedFolders: withoutCommas };
    },
    resume: { byId: "--resume ", unknown: "--resume" },
    adapter: () => import("./qwen/adapter.ts"),
    install: () => import("./qwen/install.ts"),
    storage: () => import("./qwen/storage.ts"),
  },
];

// The lower layers may import no host, so their tables are filled in here. Every entry point imports this file.
for (const host of HOSTS) {
  addHostVariables(host);
  HOST_FILES.push(host);
  STORAGES[host.name] = host.storage;
  DENIAL_READERS[host.name] = async (...args) => (await host.adapter()).adapter.denials?.(...args) ?? [];
}

export function hostNamed(name: string): HostEntry {
  const host = HOSTS.find((entry) => entry.name === name);
  if (host) return host;
  const names = HOSTS.map((entry) => entry.name).join(", ");
  throw new CdshError(`no host is called ${printable(name)}. The hosts are ${names}.`, EXIT.usage);
}

export function loadInstallers(): Promise<Installer[]> {
  return Promise.all(HOSTS.map(async ({ install }) => (await install()).installer));
}
