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
  const response = await fetch(`api/${path}`, { ...options, headers }).catch((error) => {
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

export const collections = async () => (await call("collections")).json();
export const preview = (collection, file) => pictureUrl(post(`preview/${collection}`, file));
export const report = async (request) => (await post("report", JSON.stringify(request))).blob();

export async function search(request, signal) {
  return (await post("search", JSON.stringify(request), signal)).json();
}

export function thumbnail(collection, digest) {
  if (!thumbnails.has(digest)) {
    const url = pictureUrl(call(`thumbnails/${collection}/${digest}`));
    url.catch(() => thumbnails.delete(digest));
    thumbnails.set(digest, url);
  }
  return thumbnails.get(digest);
}
