// The least that a site would write around sharp: GET /image/width=N/NAME from the folder that is its argument.
import { createServer } from "node:http";
import { join } from "node:path";
import sharp from "sharp";

sharp.cache(false);
const server = createServer(async (request, response) => {
  const [, width, name] = /^\/image\/width=(\d+)\/([\w.-]+)$/.exec(request.url);
  const resized = sharp(join(process.argv[2], name)).rotate().resize(Number(width));
  response.setHeader("Content-Type", "image/jpeg").end(await resized.jpeg({ quality: 85 }).toBuffer());
});
server.listen(0, "127.0.0.1", () => console.log(JSON.stringify({ url: `http://127.0.0.1:${server.address().port}` })));
