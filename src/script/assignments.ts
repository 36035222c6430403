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

/** `builtin` is `local`, `export` or their like. */
export function declareVariable(builtin: string, assignment: Assignment, shell: ShellState): void {
  // The walk does not bring an outer array back when a function returns.
  if (builtin === "local" && shell.arrayNamed(assignment.name)?.isOneOf === false) shell.set(assignment.name, null);
  else setVariable(assignment, shell);
}

function storedValue({ name, value, append, index }: Assignment, shell: ShellState): Value {
  if (index) return null;
  if (value.type === "ArrayValue") return withElements(append ? shell.arrayNamed(name)?.elements : [], value, shell);
  if (append) return withAppended(name, expandValue(value, shell), shell);
  if (isTemporaryPath(value)) return TEMPORARY;
  const elements = expandForEachElement(value, shell, expandValue);
  const assumed = expandValue(value, shell);
  return elements ? { elements, isOneOf: true, assumed } : assumed;
}

/** zsh and PowerShell add an element to an array. */
function withAppended(name: string, added: Argument, shell: ShellState): Value {
  const array = shell.arrayNamed(name);
  if (array) return array.isOneOf ? null : arrayOf([...array.elements, added]);
  const earlier = shell.assigned(name) ?? null;
  return earlier === null || added === null || earlier.length > VALUE_LIMIT ? null : earlier + added;
}

function withElements(earlier: Argument[] | undefined, { elements }: ArrayValue, shell: ShellState): Value {
  if (earlier === undefined) return null;
  // `[KEY]=VALUE` is no pattern.
  const added = elements.flatMap((word) => (word.text.startsWith("[") ? null : expandWord(word, shell)));
  return arrayOf(earlier.concat(added));
}

function arrayOf(elements: Argument[]): Value {
  return elements.length > FIELD_LIMIT ? null : { elements, isOneOf: false, assumed: null };
}
