import * as claude from "./hosts/claude.js";
import { HostRig } from "./rig.js";

/** Claude Code with a known id, and `f.txt` in the workspace, its `sub` and the other project. */
export class ClaudeRig extends HostRig {
  id = crypto.randomUUID();

  constructor(settings, { wired } = {}) {
    super(claude, { settings, wired });
    for (const name of ["ws", "ws/sub", "other"]) this.write(`${name}/f.txt`, `old in ${name}.\n`);
  }

  turn(steps, options) {
    return super.turn(steps, { start: ["--session-id", this.id], ...options });
  }

  resume(steps, options) {
    return this.turn(steps, { resume: true, ...options });
  }

  own(...args) {
    return this.ok(...args, "--session", this.id);
  }

  standing() {
    return JSON.parse(this.own("status", "--json"));
  }
}
