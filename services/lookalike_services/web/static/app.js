// The page's state: the collection, the query, and the results of the last search.

import * as api from "./api.js";
import { crop, setCrop, watchCrop } from "./crop.js";
import { $, element, fitToStage } from "./dom.js";
import { addFilter, filters, setFields } from "./filters.js";
import { PAGE, Results, showCaveat, showError, showFacts, showLoading, showNothing } from "./results.js";
import { openViewer } from "./viewer.js";

const FIRST_HITS = 5 * PAGE;
const MOST_HITS = 1000;
const LARGEST_FILE = 64 * 2 ** 20;
const FILES = { html: "report.html", csv: "report.csv", labels: "labels.csv" };

let collection = null;
// The image being searched for: its name, its picture's URL, and its part of a request.
let mark = null;
let results = null;
let running = new AbortController();

// Runs one step of a search, in place of any that is still under way.
async function attempt(step, onFailure = showNothing) {
  running.abort();
  const { signal } = (running = new AbortController());
  showLoading();
  try {
    if (!collection) throw new Error("There is no collection to search.");
    await step(signal);
  } catch (error) {
    if (signal.aborted) return;
    onFailure();
    showError(error);
  }
}

function setMark(next) {
  mark = next;
  $("mark").hidden = !mark;
  $("pick").hidden = Boolean(mark);
  $("query").elements.part.value = "";
  setCrop(null);
  if (!mark) return;
  $("words").value = "";
  $("preview").src = mark.picture;
  $("mark-name").textContent = mark.name;
}

function asked() {
  const [text, part, least] = [$("words").value.trim(), $("query").elements.part.value, $("min-score")];
  if (!least.validity.stepMismatch && !least.validity.valid) {
    throw new Error("The minimum score must be a number from 0 to 1.");
  }
  const name = $("name").value.trim();
  const request = {
    ...(mark ? { ...mark.query, crop: crop && [crop.left, crop.top, crop.right, crop.bottom].join(), part: part || null } : { text: text || null }),
    name: name || null,
    collection: collection.name,
    k: FIRST_HITS,
    where: filters(),
    min_score: least.value ? least.valueAsNumber : null,
    fold: $("fold").checked,
  };
  return { name: mark?.name ?? (name || text), picture: mark?.picture, request };
}

function search() {
  if (!mark && !$("words").value.trim() && !$("name").value.trim()) return showStart();
  return attempt(async (signal) => {
    const question = asked();
    const result = await api.search(question.request, signal);
    const { part } = question.request;
    const unsplit = part && result.views[0]?.kind !== part;
    $("name").placeholder = result.read ? `Read as ${result.read}` : "ACME";
    results = new Results(question, result, (index) => openViewer(results, index, searchFromHit));
    showFacts(result.scope, result.version);
    showCaveat(result.scope, unsplit ? `The mark has no separate ${part}, so all of it was compared.` : "");
    if (result.hits.length) results.show(0);
    else showNothing("No hits", "Nothing that was searched passes the filters and the minimum score. That is no clearance.");
  });
}

function showStart() {
  running.abort();
  showError(null);
  if (!collection) return showNothing("No collection yet", "Make one with “lookalike index FOLDER”, then reload.");
  showCaveat(collection);
  showNothing("Find the marks that look like yours", "Choose, drop or paste an image, type a name, or describe a mark in words.");
}

function searchFromFile(file) {
  if (!file) return;
  setMark(null);
  $("words").value = "";
  attempt(async (signal) => {
    if (file.size > LARGEST_FILE) throw new Error("An image may have 64 MiB.");
    const picture = await api.preview(collection.name, file);
    signal.throwIfAborted();
    setMark({ name: file.name, picture, query: { image: file } });
    if (document.activeElement === document.body || document.activeElement === $("pick")) $("toggle-crop").focus();
    search();
  });
}

function searchFromHit({ id, digest, names }) {
  $("name").value = digest ? "" : names[0];
  if (!digest) {
    setMark(null);
    $("words").value = "";
    return search();
  }
  attempt(async (signal) => {
    const picture = await api.thumbnail(collection.name, digest);
    signal.throwIfAborted();
    setMark({ name: id, picture, query: { id } });
    $("results").focus();
    search();
  });
}

function turnTo(page) {
  const shown = results;
  attempt(async (signal) => {
    if (page * PAGE >= shown.hits.length) {
      const deeper = await api.search({ ...shown.search.request, k: MOST_HITS }, signal);
      if (deeper.version !== shown.result.version) throw new Error("The collection has changed. Search again.");
      const seen = new Set(shown.hits.map((hit) => hit.id));
      shown.hits.push(...deeper.hits.filter((hit) => !seen.has(hit.id)));
      shown.hasMore = false;
    }
    shown.show(Math.min(page, Math.ceil(shown.hits.length / PAGE) - 1));
    $("results").focus();
  }, () => shown.show(shown.page));
}

async function download(format) {
  const { search: question, result, hits, ticked } = results;
  const { next_offset: _, ...whole } = result;
  const chosen = { ...whole, hits: hits.filter((hit) => ticked.has(hit)) };
  const note = `Selected hits, at ranks ${chosen.hits.map((hit) => hits.indexOf(hit) + 1).join(", ")} of the search.`;
  const finding = { name: question.name, result: chosen, note };
  const href = URL.createObjectURL(await api.report(question.request, finding, format));
  element("a", { href, download: `lookalike-${FILES[format]}` }).click();
}

function choose(next) {
  collection = next;
  setFields(collection?.fields ?? []);
  if (collection) showFacts(collection, collection.version);
  if (mark?.query.id) setMark(null);
  search();
}

async function start() {
  const listed = await api.collections();
  const named = (name) => listed.collections.find((each) => each.name === name);
  $("collection").append(...listed.collections.map(({ name }) => new Option(name)));
  $("collection").hidden = !listed.collections.length;
  if (named(listed.default)) $("collection").value = listed.default;
  $("collection").onchange = () => choose(named($("collection").value));
  choose(named($("collection").value));
}

$("query").onsubmit = (event) => {
  event.preventDefault();
  search();
  if (matchMedia("(max-width: 760px)").matches) $("results").focus();
};
// Text boxes wait for Enter, so that leaving one for a hit does not clear the grid under the pointer.
$("query").onchange = ({ target }) => target.matches("[type=radio], [type=checkbox]") && search();
$("words").oninput = () => mark && setMark(null);
$("pick").onclick = $("replace").onclick = () => $("file").click();
$("file").onchange = () => {
  searchFromFile($("file").files[0]);
  $("file").value = "";
};
$("remove").onclick = () => {
  setMark(null);
  $("pick").focus();
  search();
};
$("add-filter").onclick = () => addFilter(search);
$("previous").onclick = () => turnTo(results.page - 1);
$("next").onclick = () => turnTo(results.page + 1);
$("tick-page").onclick = () => results.togglePage();
$("downloads").onclick = ({ target }) => target.dataset.format && download(target.dataset.format).catch(showError);
document.addEventListener("paste", ({ target, clipboardData }) => {
  // A spreadsheet's cell comes as text and as a picture of that text.
  const typing = target instanceof HTMLInputElement && clipboardData.types.includes("text/plain");
  if (!typing) searchFromFile(clipboardData.files[0]);
});
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dropping");
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dropping");
  searchFromFile(event.dataTransfer.files[0]);
};
fitToStage($("preview"));
watchCrop(search);
showNothing();
start().catch(showError);
