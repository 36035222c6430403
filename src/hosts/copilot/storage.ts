import { type Document, parseDocument } from "yaml";
import { findCheckout } from "../../checkout/checkout.ts";
import { withDatabase } from "../../relocate/database.ts";
import { runningOn, worksIn } from "../../relocate/host-processes.ts";
import { readEach, type Storage, type StoredConversation } from "../../relocate/storage.ts";
import { CdshError } from "../../system/errors.ts";
import { namesIn, readText, stat } from "../../system/files.ts";
import { isAbsolutePath } from "../../system/json.ts";
import { printable } from "../../system/text.ts";
import { COPILOT, copilotHome } from "./home.ts";

// Conversations are filed by id. Only `workspace.yaml` decides where one resumes, and the database lists it there.

export const storage: Storage = {
  title: COPILOT.title,
  sandbox: "optional",
  stagingRoot: () => copilotHome(),
  locate: (id) => (/[/\0]/.test(id) ? null : (conversationOf(id)?.workspace ?? null)),
  list: (_, onUnreadable) => readEach(namesIn(`${copilotHome()}/session-state`), conversationOf, onUnreadable),
  inUse: (route) => runningOn(copilotHome(), COPILOT, worksIn(route)),
  describe({ id, to }) {
    const [file, document, root] = [fileOf(id), documentOf(id), findCheckout(to)?.root];
    document.set("cwd", to);
    if (root === undefined) document.delete("git_root");
    else document.set("git_root", root);
    const rewrite = { skip: stat(file)?.size, head: Buffer.from(document.toString({ lineWidth: 0 })) };
    return { transfers: [{ from: file, to: file, rewrites: { [file]: rewrite } }] };
  },
  commit({ id, from, to }) {
    setListedDirectory(id, to);
    return () => setListedDirectory(id, from);
  },
};

function fileOf(id: string): string {
  return `${copilotHome()}/session-state/${id}/workspace.yaml`;
}

function conversationOf(id: string): StoredConversation | null {
  return stat(fileOf(id)) && { id, workspace: String(documentOf(id).get("cwd")) };
}

function documentOf(id: string): Document {
  const document = parseDocument(readText(fileOf(id)) ?? "");
  if (document.errors.length === 0 && isAbsolutePath(document.toJS()?.cwd)) return document;
  throw new CdshError(`${printable(fileOf(id))} does not say which directory it belongs to.`);
}

function setListedDirectory(id: string, directory: string): void {
  withDatabase(`${copilotHome()}/session-store.db`, "write", (database) =>
    database.run("UPDATE sessions SET cwd = ? WHERE id = ?", [directory, id]),
  );
}
