/** The version of package.json. Cached thumbnails are keyed by it. */
export const VERSION = "0.3.0";
