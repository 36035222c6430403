import fc from "fast-check";

const IS_BASH_3 = Bun.spawnSync(["bash", "-c", "echo $BASH_VERSINFO"], {
  env: { PATH: "/usr/bin:/bin" },
}).stdout.includes("3");

// Random scripts that bash accepts, full of things that look like a `cd` and are not. They run in a folder with `sub`.

const DECOYS = [
  "true",
  "false",
  "echo cd sub",
  "echo 'a; cd sub'",
  'echo "a && cd sub"',
  "echo a\\;cd sub",
  "echo $'it\\'s; cd sub'",
  'echo "$(cd sub; echo ")")"',
  "echo `cd sub`",
  "echo ${unset:-;cd sub}",
  'echo "${unset:-"}; cd sub"}"',
  "echo $((1 << 2)) a#b",
  // bash 3.2, which macOS has, ends the substitution at the first bare parenthesis.
  `echo $(case a in ${IS_BASH_3 ? "(" : ""}a) echo b;; esac)`,
  "cat <(cd sub)",
  "cat <<< 'cd sub'",
  "{ cat <<END\ncd sub\nEND\n}",
  "{ cat <<-'E D'\n\t'; cd sub\n\tE D\n}",
  'echo "$(cat <<END\n) cd sub\nEND\n)"',
  "{ true # ; cd sub\n}",
  "list=(a 'b)' # cd sub\n c)",
  "[[ a < b && ( -d sub || x =~ ^(a|b)$ ) ]]",
  "(( 1 < 2 ))",
  "[ -d sub ]",
  "unused() { cd sub; }",
  "echo $LINENO",
  "echo é \\\n b",
];

const CDS = [
  "cd sub",
  "cd missing",
  "cd 'sub'",
  '\\cd s"u"b',
  "builtin cd sub",
  "X=1 cd sub 2>/dev/null",
  "cd \\\n sub",
  "pushd sub",
  'cd "$(echo sub)"',
];

const { list } = fc.letrec((tie) => ({
  command: fc.oneof(
    { maxDepth: 2, depthIdentifier: "command" },
    { weight: 4, arbitrary: fc.constantFrom(...DECOYS) },
    { weight: 4, arbitrary: fc.constantFrom(...CDS) },
    tie("list").map((body) => `{ ${body}; }`),
    tie("list").map((body) => `( ${body} )`),
    tie("list").map((body) => `for n in 1; do ${body}; done`),
    tie("list").map((body) => `case a in b|c) ;; (a) ${body};; esac`),
    fc.tuple(tie("list"), tie("list"), tie("list")).map(([a, b, c]) => `if ${a}; then ${b}; else ${c}; fi`),
  ),
  list: fc
    .tuple(
      tie("command"),
      fc.array(fc.tuple(fc.constantFrom("; ", "\n", " && ", " &&\n", " || "), tie("command")), { maxLength: 2 }),
    )
    .map(([first, rest]) => first + rest.flat().join("")),
}));

export const script = fc.tuple(list, fc.constantFrom("", ";", "\n\n", " # cd sub")).map((parts) => parts.join(""));
export const decoy = fc.constantFrom(...DECOYS);
