import { surveyDirectory } from "../session/survey.ts";
import { print } from "../system/stdio.ts";

/** The TUI's helper: a line of JSON for each directory. It is a process so that a dead mount hangs nothing else. */
export function runSurvey(directories: string[]): void {
  for (const directory of directories) print(JSON.stringify(surveyDirectory(directory)));
}
