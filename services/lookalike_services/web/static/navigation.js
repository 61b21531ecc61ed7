// Every change of the query goes through here, and so into the browser's history.

import { fromAddress, keyOf, toAddress } from "./query.js";
import { state, update } from "./store.js";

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
    history[control && control === editing ? "replaceState" : "pushState"](null, "", toAddress(place));
  }
  editing = control;
  show(place);
}

export function edit(changes, control = null) {
  const query = { ...state.query, ...changes };
  go({ query, listing: false, page: keyOf(query) === keyOf(state.query) ? state.page : 0 }, control);
}

export const isTyping = () => editing !== null;

// An address that names no collection means the server's own.
export function followAddress() {
  const place = fromAddress(location.hash);
  const names = state.catalog?.collections.map(({ name }) => name) ?? [];
  const own = names.includes(state.catalog?.default) ? [state.catalog.default] : names.slice(0, 1);
  if (!place.query.collections.length) place.query.collections = own;
  if (place.query.id) place.query.home ||= place.query.collections[0] ?? "";
  editing = null;
  history.replaceState(null, "", toAddress(place));
  show(place);
}
