// Plays the README's examples with the built binary, in a scratch home. With arguments, it runs that binary.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isatty } from "node:tty";
import { shellQuote } from "../src/system/text.ts";
import { ROOT } from "./compile.ts";
import { Demo } from "./support/demo.ts";

const PAUSE_SECONDS = 0.6;
const stdio = ["inherit", "inherit", "inherit"] as ["inherit", "inherit", "inherit"];

const args = process.argv.slice(2);
process.exit(args.length > 0 ? passOn() : playReadme());

function passOn(): number {
  return Bun.spawnSync([join(ROOT, "dist/cdsh"), ...args], { cwd: process.env.INIT_CWD, stdio }).exitCode;
}

function playReadme(): number {
  using demo = new Demo();
  demo.run(".", "git config --global user.name demo; git config --global user.email demo@example.invalid");
  const hasTerminal = isatty(0) && isatty(1);
  const say = (text: string): string => `printf '%s\\n' ${shellQuote(text)}`;
  const sections = readFileSync(join(ROOT, "README.md"), "utf8").split(/^#+ /m);
  const steps = sections.flatMap((section) => {
    const commands = [...section.matchAll(/^\$ (.*)$/gm)].flatMap(([line, command]) => [
      say(line),
      `{ ${command}; } >"$HOME/output" 2>&1; sed "s|$HOME|~|g" "$HOME/output"`,
      hasTerminal ? `sleep ${PAUSE_SECONDS}` : "",
    ]);
    return commands.length > 0 ? [say(`\n# ${section.split("\n")[0]}`), ...commands] : [];
  });
  if (hasTerminal) steps.push(say("\nPress Enter for `cdsh ui`, and Esc to leave it."), "read -r line", "cdsh ui");
  const env = { ...demo.env, PATH: `${join(ROOT, "dist")}:${process.env.PATH}`, TERM: process.env.TERM };
  return Bun.spawnSync(["/bin/sh", "-c", steps.join("\n")], { cwd: demo.home, env, stdio }).exitCode;
}
