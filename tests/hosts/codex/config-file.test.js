import { expect, test } from "bun:test";
import fc from "fast-check";
import { withoutServer, withServer } from "../../../src/hosts/codex/config-file.ts";

const PARTS = ["# a note", '[mcp_servers.docs]\ncommand = "docs" # theirs', "[tui]\nanimations = false", "\n"];

const config = fc
  .tuple(fc.shuffledSubarray(PARTS), fc.constantFrom("\n", "\r\n"))
  .map(([parts, newline]) => `${['model = "m"', ...parts].join("\n")}\n`.replaceAll("\n", newline));
const program = fc.string({ unit: fc.constantFrom(..."a /'\"\\\n#[é") }).map((name) => `/${name}/cdsh`);

test("adding the server keeps the file, is repeatable, and is undone to the byte", () => {
  fc.assert(
    fc.property(config, program, program, (text, old, path) => {
      const wired = withServer(withServer(text, old), path);
      expect(wired).toStartWith(text);
      expect(Bun.TOML.parse(wired).mcp_servers.cdsh.command).toBe(path);
      expect(withServer(wired, path)).toBe(wired);
      expect(withoutServer(wired)).toBe(text);
    }),
  );
});

test("a file that held only the server goes with it, and what Codex appended stays", () => {
  expect(withoutServer(withServer(null, "/cdsh"))).toBeNull();
  const trust = '\n[hooks.state."x"]\ntrusted_hash = "y"\n';
  expect(withoutServer(withServer('model = "m"', "/cdsh") + trust)).toBe(`model = "m"\n${trust}`);
});

test("the user's own settings for the server outlast a repeated init, and go with it", () => {
  const tuned = `${withServer('model = "m"\n', "/cdsh")}startup_timeout_sec = 5\n\n[mcp_servers.cdsh.tools.cd]\napproval_mode = "approve"\n`;
  expect(withServer(tuned, "/new")).toBe(tuned.replace('"/cdsh"', '"/new"'));
  expect(withoutServer(tuned)).toBe('model = "m"\n');
});

test.each([
  '# mine\nmcp_servers = { docs = { command = "docs" } } # why\n\n[tui]\nanimations = false\n',
  "mcp_servers = {}\r\n",
  'mcp_servers.docs.command = "docs"\n',
  'mcp_servers.cdsh = { command = "/old", args = ["mcp", "--host", "codex"] }\nmcp_servers.docs = { command = "docs" }\n',
])("the servers may be laid out as %j", (text) => {
  const servers = (toml) => Bun.TOML.parse(toml).mcp_servers;
  const { cdsh, ...theirs } = servers(text);
  const wired = withServer(withServer(text, "/cdsh"), "/new");
  expect(servers(wired)).toEqual({ ...theirs, cdsh: expect.objectContaining({ command: "/new" }) });
  expect(servers(withoutServer(wired))).toEqual(theirs);
  expect(withoutServer(wired).match(/#.*/g)).toEqual(text.match(/#.*/g));
});

test.each([
  ["model = ", "not valid TOML"],
  ['[mcp_servers.cdsh]\ncommand = "theirs"\n', "another MCP server"],
  ["mcp_servers = 1\n", "not a table"],
])("%j is refused", (text, cause) => {
  expect(() => withServer(text, "/cdsh")).toThrow(cause);
});
