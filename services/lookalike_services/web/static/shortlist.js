// The shortlist and its report. An entry is a hit with the search that found it, or a search alone.

import * as api from "./api.js";
import { element } from "./dom.js";
import { collectionsOf, markKey, subject } from "./query.js";
import * as storage from "./storage.js";
import { NO_COVER, attempt, state, update } from "./store.js";

const IMAGES_KEPT_MS = 30 * 864e5;
const FILES = { pdf: "report.pdf", html: "report.html", csv: "report.csv", labels: "labels.csv" };
const otherTabs = new BroadcastChannel("lookalike");

const keyOfHit = (query, { collection, id }) => JSON.stringify([markKey(query), collection, id]);

// A hit is listed once for each mark that was searched for. A folded one stands for several items,
// and any of them may be the one that was listed.
export function entryOf({ shortlist, query }, hit) {
  const keys = [hit, ...hit.copies].map(({ id }) => keyOfHit(query, { ...hit, id }));
  return shortlist.find(({ key }) => keys.includes(key));
}

function save(name, put, remove) {
  return attempt("storage", async () => {
    await storage.write(name, put, remove);
    otherTabs.postMessage(null);
  });
}

function put(entries) {
  const merged = new Map([...state.shortlist, ...entries].map((entry) => [entry.key, entry]));
  update({ shortlist: [...merged.values()], removed: state.removed.filter(({ key }) => !merged.has(key)) });
  return save("shortlist", entries);
}

function newEntry(key, { result, ...answer }, more) {
  // What was written about a hit comes back with it, unless the whole list was cleared.
  const { note = "", risk = "" } = state.removed.findLast((entry) => entry.key === key && !entry.removal.cover) ?? {};
  return { key, search: { ...answer, result: { ...result, hits: [] } }, note, risk, added: Date.now(), ...more };
}

export function add(answer, hits) {
  const unlisted = hits.filter((hit) => !entryOf(state, hit));
  return put(unlisted.map((hit) => newEntry(keyOfHit(answer.query, hit), answer, { hit, rank: answer.result.hits.indexOf(hit) + 1 })));
}

export const addSearch = (answer) => put([newEntry(answer.key, answer, { hit: null, rank: 0, found: answer.result.hits.length })]);

export const review = (key, changes) => put([{ ...state.shortlist.find((entry) => entry.key === key), ...changes }]);

// The entries of one `removal` come back together.
export function remove(entries, removal = {}) {
  const keys = new Set(entries.map(({ key }) => key));
  const gone = state.shortlist.filter(({ key }) => keys.has(key));
  update({ shortlist: state.shortlist.filter(({ key }) => !keys.has(key)), removed: [...state.removed, ...gone.map((entry) => ({ ...entry, removal }))] });
  return save("shortlist", [], gone);
}

export const lastRemoved = (removed) => removed.filter(({ removal }) => removal === removed.at(-1).removal);

export function clear() {
  remove(state.shortlist, { cover: state.cover });
  setCover(NO_COVER);
}

export function undo() {
  const entries = lastRemoved(state.removed);
  if (entries[0].removal.cover) setCover(entries[0].removal.cover);
  return put(entries.map(({ removal: _, ...entry }) => entry));
}

export function setCover(changes) {
  update({ cover: { ...state.cover, ...changes } });
  return save("cover", [{ key: "cover", cover: state.cover }]);
}

export async function load() {
  const [shortlist, stored] = await Promise.all([storage.all("shortlist"), storage.get("cover", "cover")]);
  update({ shortlist, cover: stored?.cover ?? state.cover });
}

export async function forgetOldImages() {
  const wanted = new Set([state.query, ...state.shortlist.map(({ search }) => search.query)].map(({ image }) => image));
  const images = await storage.all("images");
  await storage.write("images", [], images.filter(({ key, added }) => !wanted.has(key) && Date.now() - added > IMAGES_KEPT_MS));
}

// Each search's entries by rank. A search that was run again on other data is another one.
export function bySearch(shortlist) {
  const inOrder = shortlist.toSorted((a, b) => a.added - b.added);
  const groups = Map.groupBy(inOrder, ({ search }) => search.key + search.result.version);
  return [...groups.values()].map((entries) => entries.toSorted((a, b) => a.rank - b.rank));
}

async function base64(blob) {
  const reader = new FileReader();
  await new Promise((resolve) => Object.assign(reader, { onloadend: resolve }).readAsDataURL(blob));
  return reader.result.split(",")[1];
}

function outcome(entries) {
  if (entries.some(({ hit }) => hit)) return "The hits are a selection, numbered by their ranks in the search.";
  if (!entries[0].found) return "The search gave no hits.";
  const elsewhere = state.shortlist.some(({ hit, search }) => hit && markKey(search.query) === markKey(entries[0].search.query));
  return `The search gave hits. ${elsewhere ? "Those that were selected are listed under another search for this mark." : "None was selected."}`;
}

async function finding(entries) {
  const { query, label, result } = entries[0].search;
  const [listed, whole] = [entries.filter(({ hit }) => hit), entries.find(({ hit }) => !hit)];
  const image = query.image && (await storage.get("images", query.image));
  return {
    name: label,
    search: { ...subject(query), ...(image && { image: await base64(image.preview) }) },
    result: { ...result, hits: listed.map(({ hit }) => hit) },
    reviews: listed.map(({ rank, risk, note }) => ({ rank, risk, note })),
    note: [outcome(entries), whole?.note].filter(Boolean).join(" "),
  };
}

export function download(format) {
  return attempt("report", async () => {
    const groups = bySearch(state.shortlist);
    const known = new Set(state.catalog?.collections.map(({ name }) => name));
    const named = groups.flatMap((entries) => [...entries.map(({ hit }) => hit?.collection), ...collectionsOf(entries[0].search.query)]);
    const collections = [...new Set([...named.filter((name) => known.has(name)), ...state.query.collections])];
    const file = await api.report(collections, { findings: await Promise.all(groups.map(finding)), format, cover: state.cover });
    element("a", { href: URL.createObjectURL(file), download: `lookalike-${FILES[format]}` }).click();
  });
}

otherTabs.onmessage = () => attempt("storage", load);
