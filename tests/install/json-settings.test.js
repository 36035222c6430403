import { expect, test } from "bun:test";
import fc from "fast-check";
import { commandHook, withHooks, withoutHooks } from "../../src/install/hooks-and-server.ts";
import { parseJsonSettings, withoutSetting, withSetting } from "../../src/install/json-settings.ts";

const settings = fc.dictionary(
  fc.constantFrom("a", "b", "c"),
  fc.oneof(fc.integer(), fc.string(), fc.array(fc.boolean())),
  { noNullPrototype: true },
);
const saved = fc
  .tuple(settings, fc.constantFrom(0, 2, 4, "\t"), fc.constantFrom("\n", "\r\n"), fc.boolean())
  .map(([value, indent, newline, commented]) => {
    const text = JSON.stringify(value, null, indent);
    return {
      value,
      text: (commented ? `// top\n${text.slice(0, -1)} // last, "x"\n}` : text).replaceAll("\n", newline),
      commented,
    };
  });

test("a setting goes in and comes out, and the user's values and comments stay", () => {
  fc.assert(
    fc.property(saved, ({ value, text, commented }) => {
      const added = withSetting(text, ["env", "SHELL"], "/x");
      expect(parseJsonSettings(added)).toEqual({ ...value, env: { SHELL: "/x" } });
      expect(withSetting(added, ["env", "SHELL"], "/x")).toBe(added);
      const removed = withoutSetting(added, ["env", "SHELL"]);
      expect(parseJsonSettings(removed)).toEqual(value);
      if (commented) for (const result of [added, removed]) expect(result).toMatch(/\/\/ top[\s\S]*\/\/ last/);
    }),
  );
});

const gap = fc.constantFrom("", "", " ", "\n", "\n    ", "\r\n\t", " /* a, } */ ", " // b, ]\n");
const spaced = (text) => fc.tuple(gap, text, gap).map((parts) => parts.join(""));
const enclosed = (open, items, close) =>
  fc.tuple(items, fc.option(gap, { freq: 2 })).map(([list, afterComma]) => {
    return `${open}${list.join(",")}${afterComma === null ? "" : `,${afterComma}`}${close}`;
  });
const member = (key, value) => spaced(spaced(value).map((text) => `"${key}":${text}`));
const object = (...members) =>
  enclosed(
    "{",
    fc.tuple(...members).chain((all) => fc.shuffledSubarray(all, { minLength: 1 })),
    "}",
  );
const scalar = fc.constantFrom("1", "1.50", '"\\u00e9"', "[]", "{ }");
const list = enclosed("[", fc.array(spaced(scalar), { minLength: 1, maxLength: 2 }), "]");
const anyLayout = spaced(
  object(
    member("a", scalar),
    member("env", object(member("A", scalar))),
    member("hooks", object(member("Stop", list), member("Other", list))),
  ),
);

const groupsFor = (cdsh) => {
  const hooks = [commandHook({ cdsh }, "x")];
  return { Stop: [{ hooks }], PreToolUse: [{ matcher: "Bash", hooks }] };
};

test("in any layout, wiring goes in and comes out to the byte", () => {
  fc.assert(
    fc.property(anyLayout, (text) => {
      const wired = withHooks(withSetting(text, ["env", "SHELL"], "/x"), "x", groupsFor("/cdsh"));
      expect(parseJsonSettings(wired).env).toEqual({ ...parseJsonSettings(text).env, SHELL: "/x" });
      expect(withoutSetting(withoutHooks(wired, "x"), ["env", "SHELL"])).toBe(text);
    }),
    { numRuns: 1000 },
  );
});

test("hooks are added once beside the user's own, and only ours are removed", () => {
  const own = { hooks: { Stop: [{ hooks: [{ type: "command", command: "notify" }] }] } };
  const text = `${JSON.stringify(own, null, 2)}\n`;
  const wired = withHooks(withHooks(text, "x", groupsFor("/old/cdsh")), "x", groupsFor("/it's/cdsh"));
  expect(parseJsonSettings(wired).hooks.Stop.map(({ hooks }) => hooks[0].command)).toEqual([
    "notify",
    "'/it'\\''s/cdsh' hook x",
  ]);
  expect(withoutHooks(wired, "x")).toBe(text);
});

test("a file that cannot be edited safely is refused with the cause", () => {
  expect(() => withSetting('{\n"a": }', ["b"], 1)).toThrow("line 2");
  expect(() => withSetting('{"env": {}, "env": {}}', ["env", "A"], 1)).toThrow("twice");
  expect(() => withSetting("[]", ["b"], 1)).toThrow("object");
  expect(() => withSetting('{"env": 3}', ["env", "A"], 1)).toThrow("`env` is not an object");
});
