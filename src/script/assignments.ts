import type { ArrayValue, Assignment } from "unbash";
import { type ShellState, TEMPORARY, type Value } from "./shell-state.ts";
import {
  type Argument,
  expandForEachElement,
  expandValue,
  expandWord,
  FIELD_LIMIT,
  isTemporaryPath,
  VALUE_LIMIT,
} from "./words.ts";

// What an assignment stores in a variable or an array.

/** The value of `NAME=WORD`. Null for any other form. */
export function assignedValue({ value, append, index }: Assignment, shell: ShellState): Argument {
  return value.type === "Word" && !append && !index ? expandValue(value, shell) : null;
}

export function setVariable(assignment: Assignment, shell: ShellState): void {
  shell.set(assignment.name, storedValue(assignment, shell));
}

function storedValue({ name, value, append, index }: Assignment, shell: ShellState): Value {
  if (index) return null;
  if (value.type === "ArrayValue") return withElements(append ? shell.elementsOf(name) : [], value, shell);
  if (append) return withAppended(name, expandValue(value, shell), shell);
  if (isTemporaryPath(value)) return TEMPORARY;
  // A value that is made from one of an array's elements is stored as all that it could be.
  return expandForEachElement(value, shell, expandValue) ?? expandValue(value, shell);
}

/** zsh and PowerShell add an element to an array. */
function withAppended(name: string, added: Argument, shell: ShellState): Value {
  const elements = shell.elementsOf(name);
  if (elements) return elements.length < FIELD_LIMIT ? [...elements, added] : null;
  const earlier = shell.assigned(name) ?? null;
  return earlier === null || added === null || earlier.length > VALUE_LIMIT ? null : earlier + added;
}

function withElements(earlier: Argument[] | undefined, { elements }: ArrayValue, shell: ShellState): Value {
  if (earlier === undefined) return null;
  // `[KEY]=VALUE` is no pattern.
  const added = elements.flatMap((word) => (word.text.startsWith("[") ? null : expandWord(word, shell)));
  return earlier.length + added.length > FIELD_LIMIT ? null : earlier.concat(added);
}
