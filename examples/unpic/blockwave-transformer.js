// A transformer for unpic's base components, from its Cloudflare provider:
//   import { Image } from "@unpic/react/base";
//   <Image transformer={blockwaveTransformer} src="/photo.jpg" width={800} height={600} />
import { generate } from "unpic/providers/cloudflare";

export const blockwaveTransformer = (src, operations, options) =>
  generate(src, operations, options).replace("/cdn-cgi/image/", "/image/");
