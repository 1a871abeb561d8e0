/** The types of codestreams without their boxes. */
export const BARE_MIME = { jpeg2000: "image/j2c", htj2k: "image/jphc" };
