import { expect } from "bun:test";
import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { zstdCompressSync, zstdDecompressSync } from "node:zlib";
import { projectKey, sessionFolderName } from "../../src/hosts/dsh/home.ts";

export const jsonLine = (value) => Buffer.from(`${JSON.stringify(value)}\n`);

const TIME = "2026-01-01T00:00:00.000Z";
const WORKSPACE_KEY = "00000000-0000-4000-8000-000000000001";

/** A dsh home in a scratch home, written the way dsh writes it. */
export class DshHome {
  constructor(scratch, { plain = false } = {}) {
    Object.assign(this, { scratch, plain, path: join(scratch.home, ".dsh"), logs: new Map() });
    const workspace = { path: scratch.ws, title: "mine", sessionIds: [], createdAt: TIME, updatedAt: TIME };
    this.store("workspace", {
      unit: { name: "workspace", version: 2 },
      global: { initialized: true, workspaceIds: [WORKSPACE_KEY], archivedSessionIds: [], pinnedSessionIds: ["p"] },
      tables: { workspaces: { [WORKSPACE_KEY]: workspace } },
    });
  }

  encode(bytes) {
    return this.plain ? bytes : zstdCompressSync(bytes);
  }

  folder(id, directory = this.scratch.ws) {
    return join(this.path, "sessions", projectKey(directory), sessionFolderName(id));
  }

  /** Adds one generation of a session's log. `events` are stored bytes. */
  add(id, { events = this.encode(jsonLine({ type: "turn/start", seq: 0, id })), ...fields } = {}) {
    const header = {
      type: "session",
      version: 0,
      id,
      createdAt: 1,
      cwd: this.scratch.ws,
      delegationDepth: 0,
      ...fields,
    };
    const name = `session${header.version ? `.v${header.version}` : ""}.jsonl${this.plain ? "" : ".zstd"}`;
    const bytes = Buffer.concat([this.encode(jsonLine(header)), events]);
    if (!this.logs.has(id) && !header.origin && header.cwd === this.scratch.ws) {
      this.change("workspace", ({ tables }) => tables.workspaces[WORKSPACE_KEY].sessionIds.push(id));
    }
    this.logs.set(id, [...(this.logs.get(id) ?? []), { name, header, events }]);
    return this.scratch.write(join(this.folder(id, header.cwd), name), bytes, 0o600);
  }

  addSubagent(id, parentSession, fields = {}) {
    return this.add(id, { parentSession, origin: "subagent", delegationDepth: 1, ...fields });
  }

  addSideFiles(id) {
    const cwd = this.scratch.ws;
    this.store("session_projcache", { tables: { sessions: { [id]: { identity: { cwd }, rows: { title: "T" } } } } });
    this.store("message_feedback", { tables: { sessions: { [id]: { session: { cwd }, items: [1] } } } });
  }

  store(name, value) {
    return this.scratch.write(join(this.path, `storages/${name}.json`), JSON.stringify(value), 0o600);
  }

  load(name) {
    return JSON.parse(readFileSync(join(this.path, `storages/${name}.json`), "utf8"));
  }

  change(name, edit) {
    const value = this.load(name);
    edit(value);
    this.store(name, value);
  }

  copies(id) {
    const root = join(this.path, "sessions");
    return readdirSync(root)
      .map((project) => join(root, project, sessionFolderName(id)))
      .filter(existsSync);
  }

  /** Every name and byte in the home. */
  snapshot() {
    const content = (path) => (lstatSync(path).isFile() ? Bun.hash(readFileSync(path)) : null);
    const names = readdirSync(this.path, { recursive: true }).sort();
    return Object.fromEntries(names.map((name) => [name, content(join(this.path, name))]));
  }

  /** Stored once, under `directory`, with only the header's cwd changed, and listed there alone. */
  expectAt(id, directory) {
    expect(this.copies(id)).toEqual([this.folder(id, directory)]);
    for (const { name, header, events } of this.logs.get(id)) {
      const bytes = readFileSync(join(this.folder(id, directory), name));
      const head = bytes.subarray(0, bytes.length - events.length);
      expect(bytes.subarray(head.length).equals(events)).toBe(true);
      expect(String(this.plain ? head : zstdDecompressSync(head))).toBe(
        String(jsonLine({ ...header, cwd: directory })),
      );
    }
    const { global, tables } = this.load("workspace");
    expect(global.workspaceIds.toSorted()).toEqual(Object.keys(tables.workspaces).sort());
    const owners = Object.values(tables.workspaces).filter(({ sessionIds }) => sessionIds.includes(id));
    expect(owners.map(({ path }) => path)).toEqual(this.logs.get(id)[0].header.origin ? [] : [directory]);
  }

  expectNoLeftovers() {
    expect(readdirSync(this.path).sort()).toEqual(["sessions", "storages"]);
  }
}
