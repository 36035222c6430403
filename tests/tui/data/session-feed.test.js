import { expect, test } from "bun:test";
import { mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { sessionFile, sessionFolder } from "../../../src/session/store/locations.ts";
import { newRecord } from "../../../src/session/store/record.ts";
import { updateRecord } from "../../../src/session/store/store.ts";
import { SessionFeed } from "../../../src/tui/data/session-feed.ts";
import { onCleanUp, Scratch } from "../../support/scratch.js";

test("reads the recent and the watched sessions first, then all, and notices a change to the oldest", () => {
  process.env.CDSH_HOME = new Scratch().state;
  onCleanUp(() => delete process.env.CDSH_HOME);
  for (let age = 0; age < 1000; age++) {
    const id = `s${age}`;
    mkdirSync(sessionFolder(id), { recursive: true });
    writeFileSync(sessionFile(id, "record"), age === 500 ? "{" : JSON.stringify(newRecord(id, null, "/ws")));
    utimesSync(sessionFile(id, "record"), 1e9 - age, 1e9 - age);
  }
  const feed = new SessionFeed({ defaultDir: null });
  const sweep = () => Array.from({ length: 5 }, () => feed.poll([])).findLast(Boolean);

  const first = feed.poll(["s900"]);
  expect([first.sessions[0].id, first.sessions.at(-1).id]).toEqual(["s0", "s900"]);
  expect(first.sessions.length + first.unread).toBe(1000);
  const whole = sweep();
  expect([whole.sessions.length, whole.faults.size, whole.unread]).toEqual([999, 1, 0]);
  expect(sweep()).toBeUndefined();
  updateRecord("s999", (record) => ({ ...record, workspace: "/moved" }));
  expect(sweep().sessions[0]).toMatchObject({ id: "s999", directory: "/moved" });
});
