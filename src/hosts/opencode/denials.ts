import { objectAt, settingsIn } from "../../adapter/settings.ts";
import { findCheckout } from "../../checkout/checkout.ts";
import type { Denial } from "../../guard/host-denials.ts";
import { ifWritable } from "../../session/store/errors.ts";
import { hashedName } from "../../session/store/locations.ts";
import { stateFolder } from "../../session/store/state-folder.ts";
import { isWithin, pathBelow } from "../../system/paths.ts";
import type { Brand } from "./home.ts";
import { matches } from "./permissions.ts";

// The host merges its rules from many files, variables and servers, and Kilo adds those of `.kilocodeignore`. So the
// plugin reports the result at each start, and it is stored for the project.

const reportedRules = stateFolder("denials");

const nameFor = ({ name }: Brand, project: string): string => hashedName(`${name}\0${project}`);

export function storePermissions(brand: Brand, project: string, permissions: unknown): void {
  const rules = { read: objectAt(permissions, "read"), edit: objectAt(permissions, "edit") };
  ifWritable(() => reportedRules.write(nameFor(brand, project), JSON.stringify(rules)));
}

/** A rule is matched against the path from the checkout's top, and the last that matches wins. */
export function denialsIn(brand: Brand, project: string): Denial[] {
  const stored = settingsIn(`${reportedRules.path}/${nameFor(brand, project)}`);
  const top = findCheckout(project)?.root ?? "/";
  return Object.entries({ read: "read", edit: "write" } as const).flatMap(([permission, access]): Denial[] => {
    const rules = Object.entries(objectAt(stored, permission));
    if (!rules.some(([, action]) => action === "deny")) return [];
    const isDenied = (path: string): boolean =>
      isWithin(path, top) && rules.findLast(([pattern]) => matches(pathBelow(path, top), pattern))?.[1] === "deny";
    return [{ source: `${permission} permission`, access, against: ["file-tool"], matches: isDenied }];
  });
}
