// The server's calls. One that is refused for want of the token asks for it, and tries again.

import { askForToken } from "./views/login.js";

const WAIT_SECONDS = 30;
const REPORT_SECONDS = 180;
const SLOWEST_BYTES_A_SECOND = 100_000;
const THUMBNAILS_KEPT = 2000;

// Reads the whole answer, so that a server that freezes halfway runs out of time too.
async function exchange(path, { signal, seconds = WAIT_SECONDS, ...options }) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token") ?? ""}` };
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), 1000 * seconds);
  try {
    const either = AbortSignal.any([late.signal, signal].filter(Boolean));
    const response = await fetch(`api/v1/collections${path}`, { ...options, headers, signal: either });
    return [response.status, await response.blob()];
  } catch {
    throw new Error(late.signal.aborted ? `The server gave no answer in ${Math.round(seconds)} seconds.` : "The server cannot be reached.");
  } finally {
    clearTimeout(timer);
  }
}

async function call(path, options = {}) {
  const [status, body] = await exchange(path, options);
  if (status === 401) {
    await askForToken();
    return call(path, options);
  }
  if (status < 300) return body;
  const { error } = await json(body).catch(() => ({}));
  throw new Error(error ?? `The server answered with status ${status}.`);
}

const json = async (body) => JSON.parse(await (await body).text());
const at = (collection, ...parts) => ["", collection, ...parts].map(encodeURIComponent).join("/");

function post(path, fields, signal) {
  const body = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values ?? []].flat()) body.append(name, value);
  }
  return call(path, { method: "POST", body, signal, seconds: WAIT_SECONDS + (fields.image?.size ?? 0) / SLOWEST_BYTES_A_SECOND });
}

export const catalog = () => json(call(""));
export const mark = (collection, id) => json(call(at(collection, "marks", id)));
export const preview = (collection, image, side) => post(at(collection, "preview"), { image, side });

export async function search([first, ...others], fields, signal) {
  const { next_offset: _, ...result } = await json(post(at(first, "search"), { ...fields, other_collections: others }, signal));
  return result;
}

export function report([first, ...others], fields) {
  const body = new Blob([JSON.stringify({ ...fields, other_collections: others })], { type: "application/json" });
  return call(at(first, "report"), { method: "POST", body, seconds: REPORT_SECONDS });
}

const thumbnails = new Map();

export function thumbnail(collection, digest) {
  if (!thumbnails.has(digest)) {
    const url = call(at(collection, "thumbnails", digest)).then(URL.createObjectURL);
    url.catch(() => thumbnails.delete(digest));
    thumbnails.set(digest, url);
    if (thumbnails.size > THUMBNAILS_KEPT) thumbnails.delete(thumbnails.keys().next().value);
  }
  return thumbnails.get(digest);
}
