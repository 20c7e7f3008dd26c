// The server draws the whole page. This keeps it current, and marks troubled calls in the graph.
"use strict";

const refreshMs = 2000;
const patienceMs = 10000;
const served = new Map(); // each live part as last served, by id
let servedAt = new Date();

function markGraph() {
  for (const halo of document.querySelectorAll(".halo")) halo.remove();
  for (const row of document.querySelectorAll("#dependencies tr:is(.bad, .notable)")) {
    const { caller, callee } = row.dataset;
    const line = document.querySelector(`.edge[data-caller="${CSS.escape(caller)}"][data-callee="${CSS.escape(callee)}"] .line`);
    if (!line) continue;
    const halo = line.cloneNode();
    halo.setAttribute("class", `halo ${row.className}`);
    line.before(halo);
  }
}

// replace keeps the reader's place, and leaves alone what they are selecting.
function replace(part, fresh) {
  const selection = getSelection();
  const selecting = !selection.isCollapsed && part.contains(selection.anchorNode);
  if (selecting || served.get(part.id) === fresh.innerHTML) return;
  served.set(part.id, fresh.innerHTML);
  const scrollers = () => [...part.querySelectorAll(".panel, pre")];
  const places = scrollers().map((element) => [element.scrollLeft, element.scrollTop]);
  part.replaceChildren(...fresh.childNodes);
  scrollers().forEach((element, i) => element.scrollTo(...(places[i] ?? [0, 0])));
}

async function refresh() {
  const offline = document.getElementById("offline");
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(patienceMs) });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!fresh.getElementById("summary")) throw new Error(`it answered ${response.status}`);
    for (const part of document.querySelectorAll("[data-live]")) replace(part, fresh.getElementById(part.id));
    markGraph();
    servedAt = new Date();
    offline.hidden = true;
  } catch (error) {
    offline.textContent = `The control plane cannot be reached (${error.message}). This is how things stood at ${servedAt.toLocaleTimeString()}.`;
    offline.hidden = false;
  }
}

async function keepCurrent() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, refreshMs));
    if (!document.hidden) await refresh();
  }
}

document.addEventListener("click", (event) => {
  const service = event.target.closest(".service")?.dataset.service;
  if (service) location.search = new URLSearchParams({ service });
});
markGraph();
keepCurrent();
