// Names and numbers of the JP2 file format (T.800 annex I).

export const SIGNATURE = "\0\0\0\x0cjP  \r\n\x87\n";
export const COLOR_METHOD = { enumerated: 1, restrictedProfile: 2, anyProfile: 3 };
export const COLOR_SPACE = { cmyk: 12, lab: 14, srgb: 16, gray: 17, sycc: 18, romm: 21 };
export const CHANNEL_TYPE = { color: 0, alpha: 1, premultipliedAlpha: 2 };
/** What a "uuid" box starts with. */
export const METADATA_UUID = {
  exif: "JpgTiffExif->JP2",
  xmp: "\xbe\x7a\xcf\xcb\x97\xa9\x42\xe8\x9c\x71\x99\x94\x91\xe3\xaf\xac",
  iptc: "\x33\xc7\xa4\xd2\xb8\x1d\x47\x23\xa0\xba\xf1\xa3\xe0\x97\xad\x38",
};
