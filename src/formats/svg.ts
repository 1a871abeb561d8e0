// The entry `blockwave/svg`. Importing it switches SVG on. It needs the package @resvg/resvg-wasm.
import * as library from "#outside/svg";
import { switchOn } from "../core/optional.ts";

switchOn("svg", library, import.meta.url);
