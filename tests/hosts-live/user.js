import { join } from "node:path";
import { waitFor } from "./lab.js";

const LOOKS_BETWEEN_ANSWERS = 15;
const LOOKS_BEFORE_RETYPING = 50;

const shows = (screen, wanted) => (wanted.test ? wanted.test(screen) : screen.includes(wanted));
const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * Someone at a host's terminal interface, which runs under tmux in the jail. The driver's `terminal` gives:
 *
 *   command(rig, { resume })   how it is started
 *   ready, busy                what the screen shows when it can take a prompt, and while it cannot
 *   questions                  [pattern, ...keys] for each question that it may ask, approvals included
 *   addFolder(path)            what lets it into another folder, where `cdsh run` cannot
 */
export class User {
  /** The screen at each question that was answered. */
  asked = [];
  /** How many of those came once the model was at work. */
  approvals = 0;
  #scripts = {};
  #runs = 0;

  constructor(rig) {
    this.rig = rig;
    this.terminal = rig.host.terminal;
    this.tmux = ["tmux", "-u", "-S", join(rig.model, "tmux")];
    rig.startJailed([...this.tmux, "-f", "/dev/null", "-D"], {}, { timeout: null });
  }

  /** With a `name`, as `cdsh run --session NAME`. */
  async start({ name, resume, args = [], launcher: usual = this.terminal.launcher ?? [] } = {}) {
    const launcher = name ? ["cdsh", "run", "--session", name, "--"] : usual;
    const line = [...launcher, ...this.terminal.command(this.rig, { resume }), ...args].map(quoted).join(" ");
    const script = `TERM=xterm-256color ${line}; echo "the host has exited"; exec cat`;
    this.window = `run${++this.#runs}`;
    const session = ["new-session", "-d", "-s", this.window, "-x", "160", "-y", "60", "-c", this.rig.ws, script];
    await waitFor("tmux", () => this.#tmux(...session).code === 0);
    await this.see(this.terminal.ready);
  }

  async quit() {
    await this.enter(this.terminal.quit);
    await this.see("the host has exited");
  }

  /** Runs a command beside the host, where cdsh can see its processes. Returns the output. */
  run(command) {
    const output = join(this.rig.model, "output");
    this.#tmux("run-shell", `cd ${this.rig.ws}; { ${command}; } > ${output} 2>&1; true`);
    return this.rig.text(output);
  }

  /** Has the model play these steps, and returns its last words. */
  async turn(...steps) {
    return this.finish(await this.begin(...steps));
  }

  async begin(...steps) {
    const name = `turn${Object.keys(this.#scripts).length}x`;
    const lastWords = `end-of-${name}`;
    this.#scripts[name] = [...steps, { text: lastWords }];
    this.rig.setScripts(this.#scripts);
    await this.enter(`script:${name}`);
    return lastWords;
  }

  async finish(lastWords) {
    await this.see(lastWords);
    await this.idle();
    return lastWords;
  }

  idle() {
    const turnIsOpen = () => /"activity": *"working"/.test(this.run("cdsh session list --json"));
    return this.#until("the turn to end", (screen) => !this.terminal.busy.test(screen) && !turnIsOpen());
  }

  async enter(line) {
    const count = (screen) => screen.split(line).length;
    const before = this.screen();
    const type = () => this.#tmux("send-keys", "-t", this.window, "-l", "--", line);
    type();
    let looks = 0;
    await this.#until(`"${line}" to be typed`, (screen) => {
      if (screen !== before && count(screen) > 1) return true;
      // A host that is starting a new conversation drops what is typed meanwhile.
      if (++looks % LOOKS_BEFORE_RETYPING !== 0) return false;
      this.press("C-u");
      type();
      return false;
    });
    // Some hosts take an Enter that comes with the text for part of a paste.
    await this.#until("the screen to be drawn again", this.#secondLook());
    this.press("Enter");
  }

  /** Presses Enter in a dialog until `next` shows. A dialog that has only just been drawn may not take keys yet. */
  async confirm(dialog, next) {
    await this.see(dialog);
    let looks = 0;
    await this.#until(next, (screen) => {
      if (shows(screen, next)) return true;
      if (looks++ % LOOKS_BEFORE_RETYPING === 0 && shows(screen, dialog)) this.press("Enter");
      return false;
    });
  }

  #secondLook() {
    let looks = 0;
    return () => ++looks > 2;
  }

  press(...keys) {
    this.#tmux("send-keys", "-t", this.window, ...keys);
  }

  screen() {
    return this.#tmux("capture-pane", "-p", "-t", this.window).stdout;
  }

  see(wanted) {
    return this.#until(wanted, (screen) => shows(screen, wanted));
  }

  /** Waits for something on the screen, and agrees to whatever the host asks meanwhile. */
  #until(what, holds) {
    let answered;
    let looks = 0;
    return waitFor(
      () => `${what}. The screen:\n${this.screen().trimEnd()}`,
      () => {
        const screen = this.screen();
        const [pattern, ...keys] = this.terminal.questions.find(([each]) => each.test(screen)) ?? [];
        if (!pattern) return holds(screen);
        const question = `${pattern} ${this.rig.exchanges().length}`;
        if (question !== answered) {
          answered = question;
          this.asked.push(screen);
          if (this.rig.exchanges().length > 0) this.approvals++;
          looks = 0;
        }
        // A host ignores keys for a moment after it has asked, so they are pressed again while the question stands.
        if (looks++ % LOOKS_BETWEEN_ANSWERS === 0) this.press(...keys);
      },
    );
  }

  #tmux(...args) {
    return this.rig.call([...this.tmux, "-N", ...args]);
  }
}
