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

const ANSWERS = {
  episode: async ({ id }) => (await replay(id)).episode,
  async frame({ id, turn }) {
    const { frames, paths } = await replay(id);
    const { drawing, ...frame } = frames[turn];
    return { ...frame, drawing: drawing && { ...drawing, paths: drawing.paths.map((place) => paths[place]) } };
  },
  async image({ digest }) {
    if (!document.getElementById(digest)) throw new Error("missing from the run's folder");
    return stored(digest);
  },
};

const viewer = createViewer((what, details) => ANSWERS[what](details));
const root = document.getElementById("viewer");
root.append(viewer.node);
enlargeImagesIn(root);
viewer.list(index);
