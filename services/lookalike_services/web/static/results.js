// The grid of hits, its pages, and the hits that are ticked.

import * as api from "./api.js";
import { $, count, element, sentence } from "./dom.js";
import { cellsOf } from "./filters.js";

export const PAGE = 24;
const CELLS_SHOWN = 4;

function age(updated) {
  const days = Math.floor((Date.now() - new Date(updated)) / 864e5);
  return days < 1 ? "less than a day old" : `${count(days, "day")} old`;
}

export function showFacts({ items, updated }, version) {
  const date = `${updated.slice(0, 10)} (${age(updated)})`;
  $("facts").textContent = `${count(items, "item")} · data as of ${date} · version ${version}`;
}

export function showCaveat({ without_image, unreadable, lacking_field = 0, unmatched = [], unread = 0 }, ...more) {
  const causes = [
    [without_image, "without an image"],
    [unreadable, "unreadable"],
    [lacking_field, "lacking a filtered field"],
  ].filter(([number]) => number > 0);
  const total = causes.reduce((sum, [number]) => sum + Number(number), 0);
  const listed = causes.map(([number, cause]) => `${Number(number).toLocaleString("en")} ${cause}`);
  const missed = total ? `${count(total, "record")} could not be searched: ${listed.join(", ")}.` : "";
  const wordless = unread > 0 ? `The wording of ${count(unread, "mark")} is unknown: no name is recorded, and no image was read.` : "";
  $("caveat").textContent = [...unmatched, missed, wordless, ...more].join(" ").trim();
  $("caveat").hidden = !$("caveat").textContent;
}

export function showError(error) {
  $("error").textContent = error ? sentence(error.message) : "";
  $("error").hidden = !error;
}

// Clears the grid, and says why it is empty if there is a title.
export function showNothing(title = "", advice = "") {
  $("empty").hidden = !title;
  $("empty").firstChild.textContent = title;
  $("empty").lastChild.textContent = advice;
  $("hits").replaceChildren();
  $("results").ariaBusy = false;
  $("status").textContent = "";
  $("pages").hidden = $("downloads").hidden = true;
}

export function showLoading() {
  showNothing();
  showError(null);
  $("results").ariaBusy = true;
  $("status").textContent = "Searching…";
  $("hits").append(...Array.from({ length: 12 }, () => element("li", { className: "card ghost" })));
}

export function thumbnailOf(collection, hit) {
  if (!hit.digest) return element("q", {}, hit.names[0] ?? "");
  const image = element("img", { alt: "" });
  api.thumbnail(collection, hit.digest).then(
    (url) => (image.src = url),
    () => (image.alt = "No picture"),
  );
  return image;
}

export function definitions(cells) {
  const pairs = cells.flatMap(([name, value]) => [
    element("dt", {}, name),
    element("dd", { title: value }, value),
  ]);
  return element("dl", {}, ...pairs);
}

// One search's answer, as the user works through it.
export class Results {
  page = 0;
  ticked = new Set();

  constructor(search, result, onOpen) {
    Object.assign(this, { search, result, onOpen, hits: result.hits });
    this.hasMore = result.hits.length === search.request.k;
  }

  tick(hit, on) {
    this.ticked[on ? "add" : "delete"](hit);
    this.#showTicks();
  }

  togglePage() {
    const all = this.#shown().every((hit) => this.ticked.has(hit));
    for (const hit of this.#shown()) this.tick(hit, !all);
  }

  show(page) {
    showNothing();
    this.page = page;
    const pages = Math.ceil(this.hits.length / PAGE);
    $("hits").append(...this.#shown().map((hit, place) => this.#card(hit, page * PAGE + place)));
    $("page").textContent = `Page ${page + 1}${this.hasMore ? "" : ` of ${pages}`}`;
    $("previous").disabled = page === 0;
    $("next").disabled = page + 1 === pages && !this.hasMore;
    $("pages").hidden = pages === 1;
    $("downloads").hidden = false;
    this.#showTicks();
  }

  #shown() {
    return this.hits.slice(this.page * PAGE, (this.page + 1) * PAGE);
  }

  #showTicks() {
    const [shown, first] = [this.#shown(), this.page * PAGE];
    const total = this.hasMore ? "" : ` of ${this.hits.length.toLocaleString("en")}`;
    const ticked = this.ticked.size ? ` · ${this.ticked.size} ticked` : "";
    $("status").textContent = `Hits ${first + 1}–${first + shown.length}${total}${ticked}`;
    $("hits").querySelectorAll("input").forEach((box, n) => (box.checked = this.ticked.has(shown[n])));
    const all = shown.every((hit) => this.ticked.has(hit));
    $("tick-page").textContent = all ? "Untick this page" : "Tick this page";
    for (const button of $("downloads").querySelectorAll("[data-format]")) {
      button.disabled = !this.ticked.size;
      button.title = this.ticked.size ? "Download the ticked hits" : "Tick some hits first";
    }
  }

  #card(hit, index) {
    const box = element("input", { type: "checkbox", ariaLabel: `Tick ${hit.id}` });
    box.onchange = () => this.tick(hit, box.checked);
    const copies = hit.copies.length > 1 ? count(hit.copies.length, "record") : "";
    const open = element(
      "button",
      { type: "button", className: "open", onclick: () => this.onOpen(index) },
      element("span", { className: "thumbnail" }, thumbnailOf(this.search.request.collection, hit)),
      element("span", { className: "name", title: hit.id }, hit.id),
    );
    const heading = element(
      "label",
      { className: "heading" },
      box,
      element("span", { className: "quiet" }, String(index + 1)),
      element("span", { className: "badge", hidden: !copies }, copies),
      element("b", { className: "score" }, hit.score.toFixed(2)),
    );
    const why = hit.name_score === null ? [] : [element("p", { className: "hint" }, hit.reason)];
    const cells = definitions(cellsOf(hit.metadata).slice(0, CELLS_SHOWN));
    return element("li", { className: "card" }, heading, open, ...why, cells);
  }
}
