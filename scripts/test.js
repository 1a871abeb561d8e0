// Runs the tests against dist/. Arguments go to vitest: `npm test -- test/jpeg`.
// With none, it leaves the app's journeys in browsers to `npm run test:app`.
import { runTool } from "./tools.js";

const given = process.argv.slice(2);
runTool("vitest", "run", ...(given.length > 0 ? given : ["--project", "node", "--project", "workerd"]));
