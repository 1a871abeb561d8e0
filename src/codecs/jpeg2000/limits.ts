// What a codestream may ask for. A header of a few bytes can describe far more work than any real picture needs.
import { BlockwaveError } from "../../errors.ts";

export const LABEL = "JPEG 2000";

export const MAX_DEPTH = 16;
export const MAX_BIT_PLANES = 30;
export const MAX_TILES = 65535;
export const MAX_COMPONENTS = 1024;
export const MAX_LAYERS = 4096;
/** Tiles times components times resolutions. */
export const MAX_TILE_RESOLUTIONS = 2 ** 21;
export const MAX_PRECINCTS = 2 ** 21;
export const MAX_CODE_BLOCKS = 2 ** 22;
/** Code-blocks and precincts, times layers and progression changes: the steps that reading all packet headers may take. */
export const MAX_PACKET_STEPS = 2 ** 26;
/** Boxes before the codestream, and marker segments in the main header. */
export const MAX_HEADER_PARTS = 2 ** 14;
/** Marker segments in all tile-part headers: sixteen for each of the most tiles. */
export const MAX_TILE_SEGMENTS = 2 ** 20;

export function requireAtMost(count: number, limit: number, things: string): void {
  if (count <= limit) return;
  const advice = "Write it with larger tiles, precincts or code-blocks, or with fewer layers or components.";
  throw new BlockwaveError("too-large", `This ${LABEL} has about ${count} ${things}; the limit is ${limit}. ${advice}`);
}
