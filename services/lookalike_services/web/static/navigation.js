// Every change of the query goes through here, and so into the browser's history.

import { fromAddress, keyOf, toAddress } from "./query.js";
import { state, update } from "./store.js";

// Tells a step of Back or Forward from an address that was typed.
const OURS = true;

// The control that made the last step. While it goes on, its edits make no further ones.
let editing = null;

function show(place) {
  const changed = keyOf(place.query) !== keyOf(state.query);
  const { storage, catalog } = state.errors;
  update({ opened: null, cropping: null, ...place, ...(changed && { errors: { storage, catalog } }) });
}

export function go(changes, control = null) {
  const place = { query: state.query, page: state.page, listing: state.listing, ...changes };
  if (toAddress(place) !== location.hash) {
    history[control && control === editing ? "replaceState" : "pushState"](OURS, "", toAddress(place));
  }
  editing = control;
  show(place);
}

export function edit(changes, control = null) {
  const query = { ...state.query, ...changes };
  go({ query, listing: false, page: keyOf(query) === keyOf(state.query) ? state.page : 0 }, control);
}

export const editedControl = () => editing;

// Back closes an open dialog, as people expect on a phone, and keeps the search.
addEventListener("popstate", (event) => {
  if (event.state !== OURS || (state.opened === null && !state.cropping)) return followAddress();
  history.pushState(OURS, "", toAddress(state));
  update({ opened: null, cropping: null });
});
addEventListener("focusout", ({ target }) => target === editing && (editing = null));

// An address that names no collection means the server's own.
export function followAddress() {
  const place = fromAddress(location.hash);
  const names = state.catalog?.collections.map(({ name }) => name) ?? [];
  const own = names.includes(state.catalog?.default) ? [state.catalog.default] : names.slice(0, 1);
  if (!place.query.collections.length) place.query.collections = own;
  if (place.query.id) place.query.home ||= place.query.collections[0] ?? "";
  editing = null;
  history.replaceState(OURS, "", toAddress(place));
  show(place);
}
