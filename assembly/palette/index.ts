// The palette quantiser of GIF and PNG. Pixels are 8-bit RGBA words, and rows of them have no padding.
export { refineCenters, splitBoxes } from "./cluster";
export { countColors, listColors, lookUpColors, SLOT_BYTES, toPoints } from "./histogram";
export { mapRow, roundCenters } from "./remap";
export { CENTER_BYTES, POINT_BYTES } from "./space";
