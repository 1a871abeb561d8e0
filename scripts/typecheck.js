// Runs both type checkers: tsc on src/ and on the app, asc on assembly/.
import { MODULES, typecheckModule } from "./build/wasm.js";
import { runTool } from "./tools.js";

runTool("tsc", "--noEmit");
runTool("tsc", "--project", "src/web");
for (const name of MODULES) {
  for (const target of ["simd", "reference"]) await typecheckModule(name, target);
}
