// The versions of dsh after 0.1.1 cannot be installed, so the generated plugin runs here in a stand-in for them.
import { expect, test } from "bun:test";
import { Scratch } from "../../support/scratch.js";

const STAND_IN = `
  import { rmSync } from "node:fs";
  import { resolve } from "node:path";
  const [listeners, tools, directories] = [{}, {}, new Map()];
  const workingDirectory = {
    get: (session) => directories.get(session) ?? session.header.cwd,
    set: async (agent, path) => directories.set(agent.session, resolve(workingDirectory.get(agent.session), path)),
  };
  const nothing = () => {};
  (await import(process.env.HOME + "/.dsh/cdsh-plugin.mjs")).apply({
    on: (name, listener) => (listeners[name] = listener),
    get: (name) => ({ workingDirectory })[name],
    inject: nothing,
    effect: nothing,
    logger: console,
    systemPrompt: { variable: nothing, context: nothing },
    tools: { register: (tool) => (tools[tool.name] = tool), get: () => ({ parameters: { properties: { workdir: {} } } }) },
  });
  const events = [];
  const agentOf = (header) => ({ session: { header: { cwd: process.cwd(), ...header }, snapshotEvents: () => events } });
  const agent = agentOf({ id: "one" });
  const created = listeners["agent/created"]({ agent });
  const where = (who = agent) => workingDirectory.get(who.session);
  async function call(name, input, who = agent) {
    const execution = { name, agent: who, arguments: input };
    await listeners["tools/execute"](execution, async () => {
      if (name === "working_directory") await workingDirectory.set(who, input.cd);
      return {};
    });
    return execution.arguments;
  }
  const answer = (value) => { console.log(JSON.stringify(value)); process.exit(); };
`;

function run(script) {
  const box = new Scratch("/var/tmp");
  box.ok("init", "dsh");
  const { stdout, stderr } = box.call([process.execPath, box.write("run.mjs", STAND_IN + script)], {
    env: { CDSH_SESSION: null },
  });
  expect(stderr).toBe("");
  return { box, answer: JSON.parse(stdout) };
}

test("dsh's directory and the session's follow each other, and other plugins hear of a new agent", () => {
  const { box, answer } = run(`
    await call("working_directory", { cd: "sub" });
    const [{ workdir }, { file_path }] = [await call("bash", { command: "ls" }), await call("read", { file_path: "a" })];
    await tools.cd.execute({ path: "deep" }, { agent });
    const afterOurs = where();
    await workingDirectory.set(agent, "../..");
    answer([created ?? null, workdir, file_path, afterOurs, (await call("bash", { command: "ls" })).workdir]);`);
  expect(answer).toEqual([null, box.sub, "a", box.deep, box.ws]);
  expect(box.ok("pwd")).toBe(box.ws);
});

test("a subagent stays in the directory that dsh gives it", () => {
  const { box, answer } = run(`
    const child = agentOf({ id: "child", parentSession: "one", origin: "subagent" });
    await workingDirectory.set(child, "sub");
    listeners["agent/created"]({ agent: child });
    answer([(await call("bash", { command: "ls" }, child)).workdir, where(child), where()]);`);
  expect(answer).toEqual([box.sub, box.sub, box.ws]);
});

test("when dsh falls back from a directory that is gone, a relative write is refused", () => {
  const { answer } = run(`
    await call("working_directory", { cd: "sub" });
    rmSync("sub", { recursive: true });
    await workingDirectory.set(agent, process.cwd());
    answer(await call("write", { file_path: "a" }).catch(({ message }) => message));`);
  expect(answer).toContain("/ws/sub");
});

test("a short notice has a source that the later log accepts", () => {
  const { box, answer } = run(`
    const snapshot = (text) => ({ source: { kind: "runtime-context", sections: [{ name: "cdsh:directory", text }] } });
    events.push({ type: "user/message", seq: 0, data: snapshot("") });
    agent.session.surface = { nodes: [0] };
    await tools.cd.execute({ path: "sub" }, { agent });
    answer(await listeners["agent/pre-step"]({ agent }, async () => ({ messages: [snapshot("changed")] })));`);
  const content = [{ type: "text", text: expect.stringContaining(box.sub) }];
  expect(answer.messages).toEqual([{ id: expect.any(String), role: "user", content, source: { kind: "plugin:cdsh" } }]);
});
