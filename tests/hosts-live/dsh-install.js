export const DSH_VERSION = "0.1.0-rc.8";

// npm takes many minutes to resolve dsh's peer dependencies, so they are named here and it is told not to try.
const PEERS = `anonymous-user-id atomic-write bash-local code-runtime compaction fs invariants output-retention sandbox
  scope session-telemetry session-title-llm shell spill subagent-in-process-driver timeout workflow`.split(/\s+/);

// This dsh does not start with later ones.
const CORDIS_PLUGINS = ["group@1.0.1", "hmr@1.0.16", "include@1.0.6", "loader@1.0.2", "timer@1.1.3"];

/** For `npm install`. */
export const DSH_ARGUMENTS = [
  "--legacy-peer-deps",
  "--save-exact",
  `@deepseek-ai/dsh@${DSH_VERSION}`,
  ...PEERS.map((name) => `@deepseek-ai/dsh-${name}@${DSH_VERSION}`),
  "@deepseek-ai/cordis@4.0.1",
  ...CORDIS_PLUGINS.map((plugin) => `@deepseek-ai/cordis-plugin-${plugin}`),
];
