// The entry `blockwave/avif`. Importing it switches AVIF on. Only a Worker needs it.
import * as library from "#outside/avif";
import { switchOn } from "../core/optional.ts";

switchOn("avif", library, import.meta.url);
