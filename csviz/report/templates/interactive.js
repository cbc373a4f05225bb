const ARROW_STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };
const MAX_LISTED = 4;

const slider = document.getElementById("slider");
const positions = [...document.querySelectorAll(".position")];
const grids = new Map(); // by position, once they have been asked for
let node = null; // the column and the row of the grid's node that is being read

/** Return a position's grid of values, with its bytes decompressed as `planes`. */
async function readGrid(position) {
  const grid = JSON.parse(position.querySelector("script").textContent);
  const compressed = Uint8Array.from(atob(grid.bytes), (character) => character.charCodeAt(0));
  const stream = new Blob([compressed]).stream().pipeThrough(new DecompressionStream("deflate"));
  grid.planes = new Uint8Array(await new Response(stream).arrayBuffer());
  return grid;
}

/** Describe the decision and the largest shares of each surface at a node. */
function describe(grid, [column, row]) {
  const valueIn = (plane) => grid.planes[(plane * N_NODES + row) * N_NODES + column];
  const place = `${grid.x.name} = ${grid.x.texts[column]}, ${grid.y.name} = ${grid.y.texts[row]}`;
  const parts = [`At ${place} it decides ${ACTIONS[valueIn(0)]}`];
  let firstPlane = 1;
  for (const { title, names } of grid.surfaces) {
    const shares = names.map((name, index) => ({ name, share: valueIn(firstPlane + index) / 100 }));
    const largest = shares.filter(({ share }) => share > 0).sort((a, b) => b.share - a.share);
    const listed = largest.slice(0, MAX_LISTED).map(({ name, share }) => `${name} ${share.toFixed(2)}`);
    parts.push(`${title}: ${listed.join(", ")}`);
    firstPlane += names.length;
  }
  return parts.join(" · ");
}

/** Mark the node on both maps, and give its values. */
async function showValues() {
  const position = positions[slider.value];
  if (node === null) return;
  for (const marker of position.querySelectorAll(".marker")) {
    marker.hidden = false;
    marker.style.left = `${(100 * node[0]) / (N_NODES - 1)}%`;
    marker.style.bottom = `${(100 * node[1]) / (N_NODES - 1)}%`;
  }
  if (!grids.has(position)) grids.set(position, readGrid(position));
  const grid = await grids.get(position);
  if (position === positions[slider.value]) document.getElementById("readout").textContent = describe(grid, node);
}

/** Read the grid's node that is nearest to this column and row. */
function moveTo(column, row) {
  node = [column, row].map((index) => Math.min(Math.max(Math.round(index), 0), N_NODES - 1));
  showValues();
}

/** Show the slider's position, and hide the others. */
function showPosition() {
  const chosen = positions[slider.value];
  for (const position of positions) position.hidden = position !== chosen;
  document.getElementById("caption").textContent = chosen.dataset.caption;
  slider.setAttribute("aria-valuetext", chosen.dataset.caption);
  showValues();
}

for (const map of document.querySelectorAll(".map")) {
  const followPointer = (event) => {
    const box = map.getBoundingClientRect();
    const across = (event.clientX - box.left) / box.width;
    const up = (box.bottom - event.clientY) / box.height;
    moveTo(across * (N_NODES - 1), up * (N_NODES - 1));
  };
  map.addEventListener("pointermove", followPointer);
  map.addEventListener("pointerdown", followPointer);
  map.addEventListener("keydown", (event) => {
    const step = ARROW_STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    const middle = (N_NODES - 1) / 2;
    const [column, row] = node ?? [middle, middle];
    moveTo(column + step[0], row + step[1]);
  });
}
slider.addEventListener("input", showPosition);
showPosition();
