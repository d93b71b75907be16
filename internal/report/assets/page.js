"use strict";

const byId = (id) => document.getElementById(id);
const readData = (id) => JSON.parse(byId(id).textContent);

function fromBase64(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return bytes;
}

// Sends "themechange" whenever the colours change, for what is on a canvas.
function setUpTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const chosen = document.documentElement.dataset;
  const announce = () => dispatchEvent(new Event("themechange"));
  system.addEventListener("change", announce);
  byId("theme").addEventListener("click", () => {
    const dark = chosen.theme ? chosen.theme === "dark" : system.matches;
    chosen.theme = dark ? "light" : "dark";
    announce();
  });
}

function setUpNetwork() {
  const menu = byId("link");
  const graph = document.querySelector(".graph");
  const packed = new Blob([fromBase64(readData("link-data"))]).stream();
  const links = new Response(packed.pipeThrough(new DecompressionStream("gzip"))).json();

  async function show() {
    const link = (await links)[menu.value];
    const nodes = graph.querySelectorAll(".node");
    for (const part of graph.querySelectorAll(".chosen")) part.classList.remove("chosen");
    for (const part of [graph.querySelector(`.edge[data-link="${menu.value}"]`), nodes[link.a], nodes[link.b]]) {
      part.classList.add("chosen");
    }
    byId("link-figures").innerHTML = link.html; // escaped by the page's template
  }

  menu.addEventListener("change", show);
  graph.addEventListener("click", async (event) => {
    const part = event.target.closest("[data-link]");
    if (part) {
      menu.value = part.dataset.link;
      await show();
      byId("link-figures").firstElementChild.scrollIntoView({ block: "nearest" });
    }
  });
  show();
}

setUpTheme();
if (byId("link")) setUpNetwork();
