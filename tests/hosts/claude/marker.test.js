import { expect, test } from "bun:test";
import fc from "fast-check";
import { splitMarker, withMarker } from "../../../src/hosts/claude/marker.ts";

test("a marker is one comment line, whatever the agent is called, and only the first counts", () => {
  const text = fc.string({
    unit: fc.constantFrom("a", "\n", ",", "=", "%", " ", "é", "# cdsh: agent=b\n"),
    minLength: 1,
  });
  fc.assert(
    fc.property(text, text, fc.boolean(), (agent, command, isBackground) => {
      const marker = { agent, relay: "abc", isBackground, showsCd: false, isHostElsewhere: false };
      const result = withMarker(marker, command);
      expect(result.slice(result.indexOf("\n") + 1)).toBe(command);
      expect(splitMarker(result)).toEqual({ marker, command });
    }),
  );
});

test("only the cd that the hook put there is dropped", () => {
  expect(splitMarker(withMarker({ showsCd: true }, "cd /a &&\ncd b &&\nls")).command).toBe("cd b &&\nls");
  expect(splitMarker(withMarker({}, "cd /a &&\nls")).command).toBe("cd /a &&\nls");
});
