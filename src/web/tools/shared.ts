// What each tool is given. Each has a worker of its own, so that none holds up the result or another.
import type { Options, Source } from "../recipe.ts";
import { labelOf, listText } from "../ui/words.ts";

export interface ToolProps {
  source: Source;
  options: Options;
  isEncoding: boolean;
}

export const ignoredText = (names: string[]): string =>
  names.length > 0 ? `It ignores ${listText(names.map((name) => `“${labelOf(name)}”`))}.` : "";
