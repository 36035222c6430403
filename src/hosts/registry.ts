import { claude } from "./claude/host.ts";
import type { Host } from "./contract.ts";

// biome-ignore format: one a line
export const HOSTS: Host[] = [
  claude,
];
