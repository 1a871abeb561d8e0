"use client";
// A loader for next/image. In next.config.js:
//   images: { loader: "custom", loaderFile: "./blockwave-loader.js" }

export default function blockwaveLoader({ src, width, quality = 75 }) {
  return `/image/width=${width},quality=${quality},format=auto/${src.replace(/^\//, "")}`;
}
