import { blockwave } from "blockwave/hono";
import { Hono } from "hono";

const app = new Hono();
app.get("/", (context) => context.text("My own route"));
app.route("/media", blockwave({ allowedOrigins: ["https://photos.example.com"] }));

export default app;
