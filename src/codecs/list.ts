// Every codec, one line a folder. The formats, their options and their types all follow from this list.

export * from "./avif/codec.ts";
export * from "./bmp/codec.ts";
export * from "./contourlet/codec.ts";
export * from "./dct3d/codec.ts";
export * from "./fractal/codec.ts";
export * from "./gif/codec.ts";
export * from "./heic/codec.ts";
export * from "./jpeg/codec.ts";
export * from "./jpeg2000/codec.ts";
export * from "./png/codec.ts";
export * from "./pnm/codec.ts";
export * from "./svg/codec.ts";
export * from "./tiff/codec.ts";
export * from "./vq/codec.ts";
export * from "./webp/codec.ts";
export * from "./y4m/codec.ts";
