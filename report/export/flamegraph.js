// Zooms and searches a flame graph. Names are only ever read and written as text.
"use strict";

const frames = [...document.querySelectorAll(".frame")].map((node) => ({
  node,
  name: node.querySelector("text").textContent,
  start: Number(node.dataset.start),
  weight: Number(node.dataset.weight),
  level: Number(node.dataset.level),
}));
const frameOf = new Map(frames.map((frame) => [frame.node, frame]));
const [query, found, details, reset] = ["query", "found", "details", "reset"].map((id) =>
  document.getElementById(id),
);
let zoomed = frames[0];

function end(frame) {
  return frame.start + frame.weight;
}

function isWithinZoom(frame) {
  return frame.level >= zoomed.level && frame.start >= zoomed.start && end(frame) <= end(zoomed);
}

// Frames come before those that they call, so a match within another is not counted twice.
function search() {
  const wanted = query.value.toLowerCase();
  let weight = 0;
  let reached = 0;
  for (const frame of frames) {
    const matches = wanted !== "" && frame.level > 0 && frame.name.toLowerCase().includes(wanted);
    frame.node.classList.toggle("match", matches);
    if (matches && isWithinZoom(frame) && frame.start >= reached) {
      weight += frame.weight;
      reached = end(frame);
    }
  }
  found.textContent = wanted && `${((100 * weight) / (zoomed.weight || 1)).toFixed(1)}% match`;
}

function zoom(target) {
  zoomed = target;
  for (const frame of frames) {
    const isAbove = frame.level < zoomed.level && frame.start <= zoomed.start && end(frame) >= end(zoomed);
    const percent = (weight) => `${(100 * weight) / (zoomed.weight || 1)}%`;
    frame.node.classList.toggle("above", isAbove);
    frame.node.classList.toggle("hidden", !isAbove && !isWithinZoom(frame));
    frame.node.setAttribute("x", isAbove ? "0%" : percent(frame.start - zoomed.start));
    frame.node.setAttribute("width", isAbove ? "100%" : percent(frame.weight));
  }
  reset.classList.toggle("hidden", zoomed === frames[0]);
  search();
}

document.addEventListener("click", (event) => {
  const frame = event.target === reset ? frames[0] : frameOf.get(event.target.closest(".frame"));
  if (frame) zoom(frame);
});
document.addEventListener("mouseover", (event) => {
  details.textContent = event.target.closest(".frame")?.querySelector("title").textContent ?? "";
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    query.value = "";
    query.blur();
    zoom(frames[0]);
  } else if (event.key === "/" && event.target !== query) {
    event.preventDefault();
    query.focus();
  }
});
query.addEventListener("input", search);
