import { expect, test } from "bun:test";
import { basename, dirname } from "node:path";
import fc from "fast-check";
import { projectKey, sessionFolderName } from "../../src/hosts/dsh/home.ts";
import * as dsh from "./hosts/dsh.js";
import { LAB } from "./lab.js";
import { HostRig } from "./rig.js";

test("folder names agree with dsh's own", async () => {
  const rig = new HostRig(dsh, { wired: false });
  const text = fc.string({
    unit: fc.oneof(fc.constantFrom(..."/\\:-.~ a"), fc.string({ unit: "binary", maxLength: 1 })),
    minLength: 1,
    size: "large",
  });
  const headers = fc.sample(fc.record({ cwd: text, id: text }), 500).filter(({ cwd, id }) => cwd && id);
  const script = `import Store from "${LAB}/dsh/node_modules/@deepseek-ai/dsh-session-persistence-jsonl/lib/index.js";
    import { readFileSync } from "node:fs";
    const locate = (header) => Store.prototype.locate.call({ root: "/", compression: "none" }, header).path;
    console.log(JSON.stringify(JSON.parse(readFileSync(process.argv[1])).map(locate)));`;
  const output = await rig.jailed(
    ["node", "--input-type=module", "-e", script, rig.writeJson("headers.json", headers)],
    {},
  );
  const theirs = JSON.parse(output).map((path) => [basename(dirname(dirname(path))), basename(dirname(path))]);
  expect(headers.map(({ cwd, id }) => [projectKey(cwd), sessionFolderName(id)])).toEqual(theirs);
});
