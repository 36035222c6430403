// Puts the built binary's real screens between the capture markers of the README and of docs/tui.md.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./compile.ts";
import { Demo } from "./support/demo.ts";
import { stageScene } from "./support/scene.ts";

const [DOWN, RIGHT] = ["\x1b[B", "\x1b[C"];

using demo = new Demo();
stageScene(demo);

const work = await screenOf(["ui"], 26, /↑1.*trim\(\)/s, DOWN);
insert("docs/tui.md", "capture work", work);
insert("docs/tui.md", "capture changes", await screenOf(["ui"], 18, /-expired/, DOWN + RIGHT));
insert("README.md", "capture history", await screenOf(["ui", "--session", "login"], 9, /login +fix-login/));
insert("README.md", "capture dialog", await screenOf(["relocate", "--session", "login"], 24, /decline/));

async function screenOf(args: string[], rows: number, lastToAppear: RegExp, keys = ""): Promise<string> {
  const terminal = demo.open(args, 80, rows, "shop");
  await terminal.see(/quit|decline/);
  terminal.type(keys);
  await terminal.see(lastToAppear);
  await terminal.see((screen) => !/ … /.test(screen));
  const { text } = terminal;
  await terminal.close();
  return text.replace(/\n{3,}/, "\n\n");
}

function insert(file: string, marker: string, screen: string): void {
  const path = join(ROOT, file);
  const text = readFileSync(path, "utf8");
  const place = new RegExp(`(?<=<!-- ${marker} -->).*?(?=<!-- /capture -->)`, "s");
  if (!place.test(text)) throw new Error(`${file} has no <!-- ${marker} --> and <!-- /capture --> markers`);
  writeFileSync(
    path,
    text.replace(place, () => `\n\`\`\`text\n${screen}\n\`\`\`\n`),
  );
}
