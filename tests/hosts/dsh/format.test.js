import { expect, test } from "bun:test";
import { constants, zstdCompressSync } from "node:zlib";
import fc from "fast-check";
import { dshHome, projectKey, sessionFolderName } from "../../../src/hosts/dsh/home.ts";
import { findDirectoryEvent, frameLength, readLog, withDirectory } from "../../../src/hosts/dsh/log.ts";
import { jsonLine } from "../../support/dsh-home.js";
import { Scratch } from "../../support/scratch.js";

// The live tests compare these names with dsh's own on random text.
test.each([
  ["/", "--root--"],
  ["/home/me/shop", "--home-me-shop--"],
  ["/home/me/shop/", "--home-me-shop---"],
  ["/home/x-//y", "--home-x--y--"],
  ["/home/a b~", "--home-a~0020b~007E--"],
  ["/🙂", "--~D83D~DE42--"],
  ["D:\\work", "--D-work--"],
  [`/${"b".repeat(249)}ü`, `--${"b".repeat(249)}~0--`],
])("the project key of %s", (directory, key) => expect(projectKey(directory)).toBe(key));

test("an id is one harmless path component, and names no other id", () => {
  fc.assert(
    fc.property(fc.oneof(fc.string({ unit: "binary", minLength: 1 }), fc.constantFrom(".", "..", "../x")), (id) => {
      const name = sessionFolderName(id);
      expect(name).toMatch(/^(?!\.\.?$)[\w.~-]+$/);
      expect(name.replace(/~(.{4})/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))).toBe(id);
    }),
  );
});

test.each([
  [undefined, "/h/.dsh"],
  ["  ", "/h/.dsh"],
  ["~", "/h"],
  ["~/x", "/h/x"],
  ["~x", "/cwd/~x"],
  ["/abs/", "/abs"],
])("DSH_HOME=%p", (DSH_HOME, home) => expect(dshHome({ HOME: "/h", DSH_HOME }, "/cwd")).toBe(home));

test("a frame's end is found by walking it", () => {
  const content = fc.oneof(
    fc.uint8Array({ maxLength: 3000, size: "max" }),
    fc.integer({ min: 0, max: 400_000 }).map((size) => Buffer.alloc(size, 7)),
  );
  fc.assert(
    fc.property(content, fc.boolean(), fc.boolean(), fc.nat(), (bytes, checksum, sized, cut) => {
      const params = { [constants.ZSTD_c_checksumFlag]: +checksum, [constants.ZSTD_c_contentSizeFlag]: +sized };
      const frame = zstdCompressSync(bytes, { params });
      expect(frameLength(Buffer.concat([frame, frame]))).toBe(frame.length);
      expect(frameLength(frame.subarray(0, cut % frame.length))).toBeNull();
    }),
  );
});

test("only the header's cwd changes, whatever the rest looks like", async () => {
  const scratch = new Scratch();
  const around = (cwd) => `{"type":"session", "id":"a","big":12345678901234567890,"x":{"cwd":1},"cwd": ${cwd} }\r\n`;
  const log = readLog(scratch.write("session.jsonl", around('"/a"')));
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: "binary" }), async (name) => {
      expect(String((await withDirectory(log, `/${name}`)).head)).toBe(around(JSON.stringify(`/${name}`)));
    }),
  );
});

test("a directory event is found in any frame, across chunks and before a torn tail", async () => {
  const scratch = new Scratch();
  const event = { type: "working-directory/change", data: { cwd: "/x" } };
  const search = (...events) => {
    const frames = [{ type: "session", id: "a" }, ...events, { pad: crypto.randomUUID() }]
      .map(jsonLine)
      .map((line) => zstdCompressSync(line));
    return findDirectoryEvent(readLog(scratch.write("session.v4.jsonl.zstd", Buffer.concat(frames).subarray(0, -9))));
  };
  for (let size = 65_480; size < 65_540; size += 7) {
    expect(await search({}, { pad: "x".repeat(size), ...event })).toEqual({ type: event.type, cwd: "/x" });
  }
  expect(await search({ type: "user/message", text: JSON.stringify(event) })).toBeNull();
  expect((await search(event, { ...event, data: { cwd: '/é "y"' } })).cwd).toBe('/é "y"');
  expect(await search()).toBeNull();
});
