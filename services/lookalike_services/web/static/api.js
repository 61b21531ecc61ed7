// The server's calls. One that is refused for want of the token asks for it, and tries again.

import { $ } from "./dom.js";

let asking = null;

function askForToken() {
  asking ??= new Promise((resolve) => {
    $("login-message").textContent = sessionStorage.getItem("token")
      ? "That token was refused. Try again."
      : "This server asks for a token. It is kept until you close the tab.";
    $("token").value = "";
    $("login").onclose = () => {
      sessionStorage.setItem("token", $("token").validity.valid ? $("token").value.trim() : "");
      asking = null;
      resolve();
    };
    $("login").showModal();
  });
  return asking;
}

async function call(path, options = {}) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token") ?? ""}` };
  const response = await fetch(`api/v1/collections${path}`, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server cannot be reached.");
  });
  if (response.status === 401) {
    await askForToken();
    return call(path, options);
  }
  if (!response.ok) {
    const { error } = await response.json().catch(() => ({}));
    throw new Error(error ?? `The server answered with status ${response.status}.`);
  }
  return response;
}

const post = (path, body, signal) => call(path, { method: "POST", body, signal });
const pictureUrl = async (response) => URL.createObjectURL(await (await response).blob());
const thumbnails = new Map();

function form(fields) {
  const data = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values ?? []].flat()) data.append(name, value);
  }
  return data;
}

export const collections = async () => (await call("")).json();
export const preview = (collection, image) => pictureUrl(post(`/${collection}/preview`, form({ image })));

export async function search({ collection, ...fields }, signal) {
  return (await post(`/${collection}/search`, form(fields), signal)).json();
}

export async function report({ collection, image, id, text, name, crop, part }, finding, format) {
  const bytes = image && new Uint8Array(await image.arrayBuffer());
  const base64 = bytes && btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const search = { image: base64, id, text, name: name ? [name] : [], crop, part };
  const body = JSON.stringify({ findings: [{ ...finding, search }], format });
  return (await post(`/${collection}/report`, new Blob([body], { type: "application/json" }))).blob();
}

export function thumbnail(collection, digest) {
  if (!thumbnails.has(digest)) {
    const url = pictureUrl(call(`/${collection}/thumbnails/${digest}`));
    url.catch(() => thumbnails.delete(digest));
    thumbnails.set(digest, url);
  }
  return thumbnails.get(digest);
}
