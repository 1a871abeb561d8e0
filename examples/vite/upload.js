// Sends a photo upright, at most 2048 px a side, and without its location.
import { thumbnail } from "blockwave";

const status = document.querySelector("output");

document.querySelector("input").addEventListener("change", async ({ target }) => {
  try {
    const { bytes, mime } = await thumbnail(target.files[0], { width: 2048, height: 2048, format: "auto" });
    const response = await fetch("/upload", { method: "POST", body: new Blob([bytes], { type: mime }) });
    status.textContent = response.ok ? `Sent ${bytes.length} bytes.` : `The upload failed: ${response.status}.`;
  } catch (error) {
    status.textContent = error.message;
  }
});
