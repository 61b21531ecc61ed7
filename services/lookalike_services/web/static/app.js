// Starts the page, and takes the events that belong to no one view.

import { $, ignoreStrayClicks } from "./dom.js";
import { followAddress } from "./navigation.js";
import { refreshCatalog, searchForFile } from "./searching.js";
import { forgetOldImages, load } from "./shortlist.js";
import { attempt } from "./store.js";
import "./views/cropper.js";
import "./views/filters.js";
import "./views/form.js";
import "./views/frame.js";
import "./views/hits.js";
import "./views/listing.js";
import "./views/viewer.js";

const REFRESH_MS = 30_000;

document.addEventListener("paste", ({ target, clipboardData }) => {
  // A spreadsheet's cell comes as text and as a picture of that text.
  const typing = target.matches?.("input, textarea") && clipboardData.types.includes("text/plain");
  if (!typing && clipboardData.files.length) searchForFile(clipboardData.files[0]);
});
document.ondragover = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = (event) => {
  document.body.classList.remove("dropping");
  const item = [...event.dataTransfer.items].find(({ kind }) => kind === "file");
  if (!item) return;
  event.preventDefault();
  searchForFile(item.getAsFile(), item.webkitGetAsEntry()?.isDirectory);
};

const refresh = () => document.hidden || $("login").open || refreshCatalog();
for (const name of ["focus", "visibilitychange"]) addEventListener(name, refresh);
setInterval(refresh, REFRESH_MS);
history.scrollRestoration = "manual";
ignoreStrayClicks();
followAddress();
refreshCatalog();
attempt("storage", () => load().then(forgetOldImages));
