// Keeps the answer, the query's picture and the catalogue in step with the query.

import * as api from "./api.js";
import { edit, editedControl, followAddress } from "./navigation.js";
import { NO_PICTURE, collectionsOf, isEmpty, keyOf, pictureKey, request } from "./query.js";
import * as storage from "./storage.js";
import { attempt, state, update, watch } from "./store.js";

const LARGEST_FILE = 64 * 2 ** 20;
const PREVIEW_SIDE = 3072;
// Half a date or number is no filter yet, so those wait longer.
const TYPING_MS = 350;
const FILTER_MS = 1200;

let running = new AbortController();
let pause;
// A file that is still on its way is dropped once another mark is asked for.
let lastStep = null;

async function storedImage(key) {
  const image = await storage.get("images", key);
  if (!image) throw new Error("This search was for an image, which a link does not carry. Choose the image again.");
  return image;
}

export async function search() {
  clearTimeout(pause);
  running.abort();
  const { signal } = (running = new AbortController());
  const { query } = state;
  if (isEmpty(query) || !query.collections.length) return;
  const answer = { key: keyOf(query), query };
  update({ answer: { ...answer }, opened: null });
  try {
    if (!(request(query).min_score >= 0 && request(query).min_score <= 1)) throw new Error("The minimum score must be a number from 0 to 1.");
    const image = query.image ? await storedImage(query.image) : null;
    answer.result = await api.search(collectionsOf(query), { ...request(query), image: image?.file }, signal);
    const picture = image?.name ?? (query.id && [state.pictures[pictureKey(query)]?.words, query.id].filter(Boolean).join(" "));
    answer.label = [query.name.trim(), picture || query.text.trim()].filter(Boolean).join(", ") || "The filters";
  } catch (error) {
    answer.error = error.message;
  }
  if (signal.aborted) return;
  // Cards are drawn by the fields of the version that answered.
  if (answer.result && isOutdated(answer, state.catalog)) await refreshCatalog();
  if (!signal.aborted) update({ answer, attempt: state.attempt + 1 });
}

export function isOutdated({ query, result }, catalog) {
  const versions = collectionsOf(query).map((name) => catalog?.collections.find((each) => each.name === name)?.version);
  return versions.join(", ") !== result.version;
}

export async function refreshCatalog() {
  try {
    const catalog = await api.catalog();
    const recovered = Number(Boolean(state.errors.catalog));
    const same = JSON.stringify(catalog) === JSON.stringify(state.catalog);
    update({ catalog: same ? state.catalog : catalog, errors: { ...state.errors, catalog: null }, attempt: state.attempt + recovered });
    if (!state.query.collections.length) followAddress();
  } catch (error) {
    update({ errors: { ...state.errors, catalog: error.message } });
  }
}

// A name that was typed for another picture would replace the words in this one.
export function searchFor(picture) {
  const name = pictureKey(state.query) || picture.id ? { name: "", match: "" } : {};
  edit({ ...NO_PICTURE, text: "", ...name, ...picture });
}

export function dropFile() {
  lastStep = null;
}

// The search on the screen stays until the file has proved to be an image.
export function searchForFile(given, isFolder = false) {
  const step = (lastStep = {});
  return attempt("file", async () => {
    if (isFolder) throw new Error(`${given.name} is a folder. Drop one image, or index the folder with “lookalike index”.`);
    if (given.size > LARGEST_FILE) throw new Error(`${given.name} has ${Math.ceil(given.size / 2 ** 20)} MiB. The limit is 64 MiB.`);
    if (!state.query.collections.length) throw new Error("There is no collection to search.");
    const bytes = await given.arrayBuffer().catch(() => Promise.reject(new Error(`${given.name} cannot be read. It may be a folder.`)));
    const file = new Blob([bytes]);
    const preview = await api.preview(state.query.collections[0], file, PREVIEW_SIDE);
    const key = crypto.getRandomValues(new Uint32Array(2)).join("-");
    await storage.write("images", [{ key, name: given.name, file, preview, added: Date.now() }]);
    if (lastStep === step) searchFor({ image: key });
  });
}

async function pictureOf({ image, id, home }) {
  if (image) {
    const { name, preview } = await storedImage(image);
    return measured(name, URL.createObjectURL(preview));
  }
  const { names, images } = await api.mark(home, id);
  return { name: id, words: names[0], ...(images.length && (await measured(id, await api.thumbnail(home, images[0])))) };
}

async function measured(name, url) {
  const image = Object.assign(new Image(), { src: url });
  await image.decode();
  return { name, url, width: image.naturalWidth, height: image.naturalHeight };
}

watch(
  ({ query }) => [keyOf(query)],
  () => {
    clearTimeout(pause);
    running.abort();
    update({ answer: null });
    const control = editedControl();
    pause = setTimeout(search, control ? (control.matches("[type=search]") ? TYPING_MS : FILTER_MS) : 0);
  },
);

watch(
  ({ query }) => [pictureKey(query)],
  dropFile,
);

// If it fails, so does the search, which says why.
watch(
  ({ query, attempt }) => [pictureKey(query), attempt],
  async (key) => {
    if (!key || state.pictures[key]) return;
    const picture = await pictureOf(state.query).catch(() => null);
    if (picture && !state.pictures[key]) update({ pictures: { ...state.pictures, [key]: picture } });
  },
);
