// The crop box: drawn and moved with a pointer, or moved and resized with the arrow keys.

import { $, place } from "./dom.js";

const SMALLEST = 0.03;
const STEP = 0.02;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export let crop = null;

export function setCrop(box) {
  crop = box;
  $("crop").hidden = !box;
  $("toggle-crop").textContent = box ? "Clear crop" : "Crop";
  $("crop-help").textContent = box
    ? "Drag or use the arrow keys to move the box. Shift and the arrows resize it."
    : "Drag across the image to search for a part of it.";
  if (box) place($("crop"), box);
}

function moved({ left, top, right, bottom }, across, down) {
  const [x, y] = [clamp(across, -left, 1 - right), clamp(down, -top, 1 - bottom)];
  const edges = { left: left + x, top: top + y, right: right + x, bottom: bottom + y };
  return Object.fromEntries(Object.entries(edges).map(([name, at]) => [name, clamp(at, 0, 1)]));
}

function resized(box, across, down) {
  const right = clamp(box.right + across, box.left + SMALLEST, 1);
  return { ...box, right, bottom: clamp(box.bottom + down, box.top + SMALLEST, 1) };
}

function spanned([x0, y0], [x1, y1]) {
  const [left, right] = [x0, x1].map((x) => clamp(x, 0, 1)).sort((a, b) => a - b);
  const [top, bottom] = [y0, y1].map((y) => clamp(y, 0, 1)).sort((a, b) => a - b);
  return right - left < SMALLEST || bottom - top < SMALLEST ? null : { left, top, right, bottom };
}

function point(event) {
  const area = $("canvas").getBoundingClientRect();
  return [(event.clientX - area.left) / area.width, (event.clientY - area.top) / area.height];
}

export function watchCrop(onChange) {
  const stage = $("stage");
  stage.onpointerdown = (down) => {
    const [start, before] = [point(down), crop];
    stage.setPointerCapture(down.pointerId);
    stage.onpointermove = (move) => {
      const [x, y] = point(move);
      const dragged = down.target === $("crop");
      setCrop(dragged ? moved(before, x - start[0], y - start[1]) : spanned(start, [x, y]));
    };
    stage.onlostpointercapture = () => {
      stage.onpointermove = null;
      if (crop !== before) onChange();
    };
  };
  let pause;
  $("crop").onkeydown = (event) => {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    setCrop((event.shiftKey ? resized : moved)(crop, ...ARROWS[event.key].map((n) => n * STEP)));
    clearTimeout(pause);
    pause = setTimeout(onChange, 400);
  };
  $("toggle-crop").onclick = () => {
    setCrop(crop ? null : { left: 0.1, top: 0.1, right: 0.9, bottom: 0.9 });
    if (crop) $("crop").focus();
    onChange();
  };
}
