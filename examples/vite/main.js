import { thumbnail } from "blockwave";

document.querySelector("input").addEventListener("change", async ({ target }) => {
  const { bytes, mime } = await thumbnail(target.files[0], { width: 320, format: "webp" });
  document.querySelector("img").src = URL.createObjectURL(new Blob([bytes], { type: mime }));
});
