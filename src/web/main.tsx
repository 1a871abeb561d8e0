// Starts the app.
import { render } from "preact";
import { listenForFiles } from "./state/opening.ts";
import { keepOffline } from "./state/updates.ts";
import { guardWork } from "./state/work.ts";
import { App } from "./ui/app.tsx";

render(<App />, document.getElementById("app") as HTMLElement);
listenForFiles();
guardWork();
keepOffline();
