import { field, flag, type Values } from "../../options/fields.ts";
import { CHROMA } from "../../options/groups/chroma.ts";

export const JPEG = {
  ...CHROMA,
  progressive: field(flag, {
    help: "Write scans that sharpen as they load.",
    default: "from effort 6, where it is smaller",
  }),
};

export type JpegOptions = Values<typeof JPEG>;
