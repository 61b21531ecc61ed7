// The pieces that show a mark, on a card, in the viewer and on the shortlist.

import * as api from "../api.js";
import { capital, element, number, place, setValue } from "../dom.js";
import { review } from "../shortlist.js";
import { state, watch } from "../store.js";

export const WHOLE = [0, 0, 1, 1];
const RISKS = { "": "Not rated", high: "High risk", medium: "Medium risk", low: "Low risk" };

export const boxOf = (crop) => (crop ? crop.split(",").map(Number) : WHOLE);
export const wordMark = (words) => element("span", { className: "word-mark", dir: "auto" }, words);
export const nameOf = ({ names, read, id }) => names[0] || read || id.split("/").at(-1);

const fieldsOf = ({ collection }) => state.catalog?.collections.find(({ name }) => name === collection)?.fields ?? [];

function cellWith(role, hit) {
  return fieldsOf(hit).filter((field) => field.role === role).map(({ name }) => hit.metadata[name]).find(Boolean) ?? "";
}

// Its name, and under that its number, status, classes and owner.
export function identity(hit) {
  const [status, classes, owner] = ["status", "class", "owner"].map((role) => cellWith(role, hit));
  const [name, serial] = [nameOf(hit), cellWith("number", hit) || hit.id];
  const elsewhere = state.query.collections.some((each) => each !== hit.collection) && `in ${hit.collection}`;
  return element(
    "span",
    { className: "identity" },
    element("bdi", { className: "name", title: name }, name),
    element(
      "span",
      { className: "tags" },
      serial !== name && element("span", { className: "number", title: hit.id }, serial),
      status && element("span", { className: `tag ${{ live: "live", dead: "dead" }[status.toLowerCase()] ?? ""}` }, status),
      classes && element("span", { className: "tag" }, `Class ${classes.replaceAll(";", ",")}`),
      hit.copies.length > 1 && element("span", { className: "tag" }, `${hit.copies.length} records`),
      elsewhere && element("span", { className: "tag" }, elsewhere),
    ),
    owner && element("bdi", { className: "owner quiet", title: owner }, owner),
  );
}

export function chanceOf({ false_matches: many }) {
  if (many === null) return "";
  return `${many < 1 ? "Fewer than 1" : `About ${number(Math.round(many))}`} in 10,000 unrelated marks would be as alike.`;
}

export const closeness = (hit) =>
  hit.closeness && element("span", { className: `closeness ${hit.closeness.replace(" ", "-")}`, title: chanceOf(hit) }, capital(hit.closeness));

export function record(hit, { id, metadata }) {
  const order = (name) => fieldsOf(hit).findIndex((field) => field.name === name);
  const cells = [["id", id], ...Object.entries(metadata).sort(([a], [b]) => order(a) - order(b))];
  return element("dl", {}, ...cells.flatMap(([name, value]) => [element("dt", {}, name), element("dd", { dir: "auto" }, value)]));
}

// The part `shown` of a picture, as large as its stage allows, with a region outlined.
export function framed({ url, width, height }, shown = WHOLE, outlined = null) {
  const [left, top, right, bottom] = shown;
  const [across, down] = [right - left, bottom - top];
  const image = element("img", { src: url, alt: "", draggable: false });
  const whole = element("span", { className: "whole" }, image, outlined && place(element("span", { className: "outline" }), outlined));
  const frame = element("span", { className: "picture" }, place(whole, [-left / across, -top / down, (1 - left) / across, (1 - top) / down]));
  frame.style.setProperty("--aspect", (width * across) / (height * down));
  return frame;
}

const failed = new Map();

// A picture that does not arrive says so, and is fetched again once the server answers.
export function stageOf(hit, outlined = null) {
  const stage = element("span", { className: "stage" });
  async function fill() {
    try {
      const image = element("img", { src: await api.thumbnail(hit.collection, hit.digest) });
      await image.decode();
      stage.replaceChildren(framed({ url: image.src, width: image.naturalWidth, height: image.naturalHeight }, WHOLE, outlined));
    } catch (error) {
      stage.replaceChildren(element("span", { className: "unloaded" }, `Picture not loaded. ${error.message}`));
      failed.set(stage, fill);
    }
  }
  if (hit.digest) fill();
  else stage.append(wordMark(nameOf(hit)));
  return stage;
}

watch(
  ({ attempt }) => [attempt],
  () => {
    const waiting = [...failed];
    failed.clear();
    for (const [stage, fill] of waiting) if (stage.isConnected) fill();
  },
);

// The risk and the note of an entry. `showReviews` keeps them current.
export function reviewer({ key, hit }) {
  const options = Object.entries(RISKS).map(([risk, label]) => new Option(label, risk));
  const risk = element("select", { ariaLabel: "Risk", hidden: !hit, onchange: () => review(key, { risk: risk.value }) }, ...options);
  const note = element("textarea", { ariaLabel: "Note", placeholder: "Note for the report", rows: 2, dir: "auto", oninput: () => review(key, { note: note.value }) });
  const node = element("div", { className: "review" }, risk, note);
  node.dataset.key = key;
  return node;
}

export function showReviews(parent, shortlist) {
  const entries = new Map(shortlist.map((entry) => [entry.key, entry]));
  for (const node of parent.querySelectorAll(".review")) {
    const { risk = "", note = "" } = entries.get(node.dataset.key) ?? {};
    node.dataset.risk = risk;
    setValue(node.firstChild, risk);
    setValue(node.lastChild, note);
  }
}
