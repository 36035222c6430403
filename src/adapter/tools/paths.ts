import { rebasedPath, type Tool, textIn, withPaths } from "../../call/tool-call.ts";
import { findCheckout } from "../../checkout/checkout.ts";
import { type Access, checkAccess } from "../../guard/check.ts";
import type { JsonObject } from "../../system/json.ts";
import { isUnfinished } from "../../worktree/unfinished.ts";
import type { CallContext } from "../contract.ts";
import { fixedPartOf } from "../denials/patterns.ts";
import { placedIn } from "./context.ts";

/** The arguments that change when a file tool follows the session. Throws when the call must not run. */
export function pathChanges(context: CallContext, tool: Tool): JsonObject {
  const { adapter, call, session, isGuarded, directory, hostDirectory } = context;
  const placed = placedIn(context);
  const isInPlace = placed !== null || directory === hostDirectory;
  if (isInPlace && !isGuarded && !isUnfinished(findCheckout(placed ?? hostDirectory))) return {};

  let landed = "";
  const land = (given: string, access: Access | null): string => {
    const meant = access && adapter.readPath ? adapter.readPath(given, context, access) : given;
    landed = rebasedPath(session, meant, access, () => placed ?? context.base());
    return (access && adapter.writePath?.(landed, context, access)) || landed;
  };
  const input = withPaths(tool, call.input, land);
  const changes = Object.fromEntries(Object.entries(input).filter(([field, value]) => value !== call.input[field]));
  if (tool.kind !== "search") return changes;

  // A pattern can name a directory of its own.
  const fixedPart = tool.pattern ? fixedPartOf(textIn(call.input, tool.pattern)) : "";
  if (fixedPart !== "") checkAccess(session, "read", fixedPart.startsWith("/") ? fixedPart : `${landed}/${fixedPart}`);
  return isInPlace ? changes : { ...changes, ...adapter.directSearch?.(context, landed) };
}
