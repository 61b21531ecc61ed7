// Drawing a crop on the zoomed image. The query changes only when the crop is applied.

import { $, place, showDialog } from "../dom.js";
import { edit } from "../navigation.js";
import { pictureKey } from "../query.js";
import { state, update, watch } from "../store.js";
import { boxOf } from "./marks.js";

const MOST_ZOOM = 24;
const SMALLEST = 0.002;
// A pointer that moves less than this many pixels has clicked, which leaves the box alone.
const LEAST_DRAG = 5;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const [scroller, sheet, frame] = [$("scroller"), $("sheet"), $("crop")];

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const setBox = (box) => update({ cropping: { ...state.cropping, box } });

export function openCropper() {
  if (!state.pictures[pictureKey(state.query)]?.url) return;
  const box = state.query.crop ? boxOf(state.query.crop) : [0.1, 0.1, 0.9, 0.9];
  update({ cropping: { box, zoom: 1, fresh: !state.query.crop } });
  if (state.query.crop) zoomTo(0.4 / Math.max(box[2] - box[0], box[3] - box[1]));
  frame.focus({ preventScroll: true });
}

function moved([left, top, right, bottom], across, down) {
  const [x, y] = [clamp(across, -left, 1 - right), clamp(down, -top, 1 - bottom)];
  return [left + x, top + y, right + x, bottom + y];
}

// `sides` has a letter of "wnes" for each edge that moves.
function resized([left, top, right, bottom], sides, across, down) {
  const by = (side, step) => (sides.includes(side) ? step : 0);
  return [
    clamp(left + by("w", across), 0, right - SMALLEST),
    clamp(top + by("n", down), 0, bottom - SMALLEST),
    clamp(right + by("e", across), left + SMALLEST, 1),
    clamp(bottom + by("s", down), top + SMALLEST, 1),
  ];
}

function spanned(from, to) {
  const [low, high] = [Math.min, Math.max].map((end) => from.map((each, axis) => clamp(end(each, to[axis]), 0, 1 - SMALLEST)));
  return [...low, ...high.map((each) => each + SMALLEST)];
}

function point({ clientX, clientY }) {
  const area = sheet.getBoundingClientRect();
  return [(clientX - area.left) / area.width, (clientY - area.top) / area.height];
}

// What is under the pointer stays there. Without one, the box comes to the middle.
function zoomTo(zoom, pointer = null) {
  const [{ box }, view] = [state.cropping, scroller.getBoundingClientRect()];
  const [x, y] = pointer ? point(pointer) : [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
  const { clientX, clientY } = pointer ?? { clientX: view.left + view.width / 2, clientY: view.top + view.height / 2 };
  update({ cropping: { ...state.cropping, zoom: clamp(zoom, 1, MOST_ZOOM) } });
  const area = sheet.getBoundingClientRect();
  scroller.scrollBy(area.left + x * area.width - clientX, area.top + y * area.height - clientY);
}

sheet.onpointerdown = (down) => {
  const [{ box, fresh }, start, { sides }] = [state.cropping, point(down), down.target.dataset];
  // A drag draws the first box anywhere. After that a mouse draws beside it, and a finger pans there.
  const draws = !sides && (fresh || (down.target !== frame && down.pointerType !== "touch"));
  if (down.button || !(draws || sides || down.target === frame)) return;
  sheet.setPointerCapture(down.pointerId);
  let dragging = false;
  sheet.onpointermove = (move) => {
    dragging ||= Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) >= LEAST_DRAG;
    if (!dragging || !state.cropping) return;
    const by = point(move).map((each, axis) => each - start[axis]);
    const next = draws ? spanned(start, point(move)) : sides ? resized(box, sides, ...by) : moved(box, ...by);
    update({ cropping: { ...state.cropping, box: next, fresh: false } });
  };
  sheet.onlostpointercapture = () => (sheet.onpointermove = null);
};

frame.onkeydown = (event) => {
  const { box, zoom } = state.cropping;
  const by = ARROWS[event.key]?.map((sign) => (sign * 0.02) / zoom);
  if (by) setBox(event.shiftKey ? resized(box, "es", ...by) : moved(box, ...by));
  else if (event.key === "Enter") $("apply-crop").click();
  else return;
  event.preventDefault();
};

scroller.onwheel = (event) => {
  event.preventDefault();
  zoomTo(state.cropping.zoom * (event.deltaY > 0 ? 0.85 : 1 / 0.85), event);
};
$("zoom-in").onclick = () => zoomTo(state.cropping.zoom * 1.5);
$("zoom-out").onclick = () => zoomTo(state.cropping.zoom / 1.5);
$("apply-crop").onclick = () => edit({ crop: state.cropping.box.map((edge) => Number(clamp(edge, 0, 1).toFixed(5))).join() });
$("cancel-crop").onclick = $("cropper").oncancel = () => update({ cropping: null });

watch(
  ({ cropping }) => [cropping],
  (cropping) => {
    showDialog($("cropper"), Boolean(cropping));
    if (!cropping) return;
    const { url, width, height } = state.pictures[pictureKey(state.query)];
    if ($("scan").src !== url) $("scan").src = url;
    sheet.style.setProperty("--aspect", width / height);
    sheet.style.setProperty("--zoom", cropping.zoom);
    sheet.classList.toggle("fresh", cropping.fresh);
    place(frame, cropping.box);
    $("zoom").textContent = `${Math.round(100 * cropping.zoom)}%`;
  },
);
