// Shows the picture that ?id= names, from the IIIF routes beside this page. A signature in the query goes with it.
const ZOOM_STEP = 2;
const say = (text) => {
  document.getElementById("message").textContent = text;
};

async function start() {
  const query = new URLSearchParams(location.search);
  const id = query.get("id");
  if (!id) return say("Add a picture's path to this address, as in ?id=samples/photo.jpg");
  query.delete("id");
  document.title = id;
  const response = await fetch(`iiif/3/${encodeURIComponent(id)}/info.json?${query}`);
  const info = await response.json();
  if (!response.ok) return say(info.detail);

  const viewer = OpenSeadragon({
    id: "picture",
    tileSources: info,
    drawer: "canvas",
    showNavigationControl: false,
    maxZoomPixelRatio: 4,
    // A busy server answers 503.
    tileRetryMax: 3,
    imageLoaderLimit: 12,
  });
  viewer.addHandler("tile-load-failed", ({ maxReached }) => maxReached && say("A part of the picture did not load."));
  const { viewport } = viewer;
  const actions = {
    in: () => viewport.zoomBy(ZOOM_STEP),
    out: () => viewport.zoomBy(1 / ZOOM_STEP),
    fit: () => viewport.goHome(),
    actual: () => viewport.zoomTo(viewport.imageToViewportZoom(1)),
  };
  for (const [name, act] of Object.entries(actions))
    document.getElementById(name).addEventListener("click", () => act().applyConstraints());
  globalThis.viewer = viewer;
}

start().catch((error) => say(`The picture cannot be shown: ${error.message}`));
