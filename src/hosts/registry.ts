import { claude } from "./claude/host.ts";
import { codex } from "./codex/host.ts";
import type { Host } from "./contract.ts";
import { dsh } from "./dsh/host.ts";
import { gemini } from "./gemini/host.ts";
import { openCode } from "./opencode/host.ts";
import { pi } from "./pi/host.ts";

// biome-ignore format: one a line
export const HOSTS: Host[] = [
  dsh,
  claude,
  codex,
  gemini,
  openCode,
  pi,
];
