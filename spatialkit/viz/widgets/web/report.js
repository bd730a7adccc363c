// The viewer in a report, where each replay is a gzipped block of JSON in the file itself.

const stored = (id) => document.getElementById(id).textContent;

const unpack = remembered(6, (id) => {
  const bytes = Uint8Array.from(atob(stored(id)), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
});

const index = await unpack("index");

async function replay(id) {
  const data = await unpack(index.episodes.find((entry) => entry.id === id).block);
  if (data.fault) throw new Error(data.fault);
  return data;
}

// What recurs is stored once, in `shared`, and stands elsewhere as its number there.
const withWords = ({ words, ...rest }, shared) =>
  ({ ...rest, ...Object.fromEntries(Object.entries(words).map(([part, number]) => [part, shared[number]])) });

const ANSWERS = {
  episode: async ({ id }) => (await replay(id)).episode,
  async frame({ id, turn }) {
    const { frames, shared } = await replay(id);
    const { drawing, ...frame } = withWords(frames[turn], shared);
    return { ...frame, drawing: drawing && { ...drawing, paths: drawing.paths.map((number) => shared[number]) } };
  },
  async call({ id, key }) {
    const { calls, shared } = await replay(id);
    const prompt = [];
    for (let number = calls[key].prompt; number != null; number = shared[number][0]) {
      const [, role, text, images] = shared[number];
      prompt.unshift([role, shared[text], images]);
    }
    return { ...withWords(calls[key], shared), prompt };
  },
  async image({ digest }) {
    if (!document.getElementById(digest)) throw new Error("missing from the run's folder");
    return stored(digest);
  },
};

// The address follows the reader, once they rest: browsers limit how often it may change.
let resting;
function keepPlace(ids, turn, cause) {
  clearTimeout(resting);
  if (!location.hash && !turn && String(ids) === String(index.open)) return;
  const place = new URLSearchParams([...ids.map((id) => ["episode", id]), cause ? ["cause", cause] : ["turn", turn]]);
  const before = location.hash;
  resting = setTimeout(() => {
    // A link that was clicked meanwhile has changed the address, and its event may not have come yet.
    if (location.hash === before) history.replaceState(null, "", `#${place}`);
  }, 150);
}

async function goToPlace() {
  clearTimeout(resting);
  const place = new URLSearchParams(location.hash.slice(1));
  const named = [...new Set(place.getAll("episode"))];
  const held = named.filter((id) => index.episodes.some((entry) => entry.id === id));
  const lacking = named.filter((id) => !held.includes(id));
  document.getElementById("stray").textContent = lacking.length ? `This report has no replay of ${lacking.join(", ")}.` : "";
  if (!held.length) return;
  await viewer.open(held.slice(0, MOST_PANES), Number.parseInt(place.get("turn"), 10) || 0);
  root.scrollIntoView();
  viewer.node.focus({ preventScroll: true });
  if (place.has("cause")) await viewer.showCause(held[0], place.get("cause"));
}

const viewer = createViewer((what, details) => ANSWERS[what](details), keepPlace);
const root = document.getElementById("viewer");
root.append(viewer.node);
enlargeImagesIn(root);
addEventListener("hashchange", goToPlace);
addEventListener("click", ({ target }) => target.hash && target.hash === location.hash && goToPlace());
viewer.list(index);
goToPlace();
