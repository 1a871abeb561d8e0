// The Worker that wrangler.toml deploys. The app and the API page are its static assets.
import "../formats/avif.ts";
import "../formats/heic.ts";
import "../formats/svg.ts";
import { blockwave, consumer, notFound } from "./index.ts";

const app = blockwave();
app.all("/*", notFound());

export default { fetch: app.fetch, queue: consumer() };
