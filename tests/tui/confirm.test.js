import { expect, test } from "bun:test";
import { Scratch } from "../support/scratch.js";
import { CdshTerminal, KEY } from "../support/terminal.js";

test.each([
  ["Ctrl-C", (terminal) => terminal.type(KEY.ctrl("c")), 130],
  ["SIGTERM", (terminal) => terminal.signal("SIGTERM"), 143],
])("a move shows its progress, and %s lets it roll back before the exit", async (_, interrupt, code) => {
  const terminal = new CdshTerminal(new Scratch(), [`${import.meta.dir}/slow-move.js`], { binary: process.execPath });
  await terminal.see("y relocate");
  terminal.type("y");
  await terminal.see(/━+─+ +40% +copying/);
  interrupt(terminal);
  expect(await terminal.finished()).toEqual({ code, stdout: "rolled back\n" });
});
