// The entry `blockwave/heic`. Importing it switches HEIC on. It needs the package libheif-js, which is under the LGPL.
import * as library from "#outside/heic";
import { switchOn } from "../core/optional.ts";

switchOn("heic", library, import.meta.url);
