// Puts the built binary's real screens between the capture markers of the README and of docs/tui.md.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./compile.ts";
import { Demo } from "./support/demo.ts";
import { stageScene } from "./support/scene.ts";

using demo = new Demo();
stageScene(demo);

const sessions = await screenOf(["ui"], 14, "fix-login");
insert("docs/tui.md", "capture sessions", sessions);
insert("docs/tui.md", "capture history", await screenOf(["ui", "--session", "login"], 9, "fix-login"));
insert("docs/tui.md", "capture dialog", await screenOf(["relocate", "--session", "login"], 24, "decline"));
insert("README.md", "capture", sessions);

async function screenOf(args: string[], rows: number, lastToAppear: string): Promise<string> {
  const terminal = demo.open(args, 80, rows);
  await terminal.see(lastToAppear);
  const { text } = terminal;
  await terminal.close();
  return text;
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
