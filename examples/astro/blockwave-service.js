// An external image service for Astro. In astro.config.mjs:
//   image: { service: { entrypoint: "./blockwave-service.js", config: { base: "https://example.com" } } }
// Give <Image> files of public/, or whole URLs, and set the service's ORIGIN to the site.
const FITS = { fill: "squeeze", contain: "contain", cover: "cover", "scale-down": "scale-down" };
const QUALITIES = { low: 50, mid: 65, high: 80, max: 100 };

export default {
  getURL({ src, width, height, format = "auto", quality, fit }, { service }) {
    const options = {
      width: width && Math.round(width),
      height: height && Math.round(height),
      fit: FITS[fit] ?? (width && height && "crop"),
      quality: QUALITIES[quality] ?? quality,
      format: format === "svg" ? "source" : format,
    };
    const list = Object.entries(options).flatMap(([name, value]) => (value ? `${name}=${value}` : []));
    return `${service.config.base ?? ""}/image/${list}/${(src.src ?? src).replace(/^\//, "")}`;
  },

  getSrcSet: ({ widths = [], ...image }) =>
    widths.map((width) => ({
      transform: { ...image, width, height: image.height && (image.height * width) / image.width },
      descriptor: `${width}w`,
    })),

  getHTMLAttributes: ({ src: _, format: __, quality: ___, fit: ____, widths: _____, ...attributes }) => ({
    loading: "lazy",
    decoding: "async",
    ...attributes,
  }),
};
