// What surrounds the hits: the collections and their age, the two tabs, and errors.

import { $, count, element, say, sentence } from "../dom.js";
import { edit, go } from "../navigation.js";
import { collectionsOf } from "../query.js";
import { refreshCatalog, search } from "../searching.js";
import { lastRemoved, undo } from "../shortlist.js";
import { answerOf, state, watch } from "../store.js";

export const searched = ({ catalog, query }) => catalog?.collections.filter(({ name }) => collectionsOf(query).includes(name)) ?? [];

function age(updated) {
  const days = Math.floor((Date.now() - new Date(updated)) / 864e5);
  return days < 1 ? "less than a day old" : `${count(days, "day")} old`;
}

watch(
  ({ catalog, query }) => [catalog, collectionsOf(query).join()],
  () => {
    const each = searched(state);
    const [oldest] = each.map(({ updated }) => updated).sort();
    const items = each.reduce((sum, { items }) => sum + items, 0);
    say($("facts"), oldest && `${count(items, "mark")} · data as of ${oldest.slice(0, 10)} (${age(oldest)})`);
  },
);

function choice(name, items) {
  const others = () => state.query.collections.filter((each) => each !== name);
  const box = element("input", { type: "checkbox", value: name, onchange: () => edit({ collections: box.checked ? [...others(), name] : others() }) });
  return element("label", { className: "choice" }, box, element("span", {}, name), element("span", { className: "quiet" }, items));
}

// A link may name a collection that is gone. It is listed, so that it can be left out.
function listed({ catalog, query }) {
  const gone = catalog ? query.collections.map((name) => [name, "not found"]) : [];
  return [...new Map([...gone, ...(catalog?.collections.map(({ name, items }) => [name, count(items, "mark")]) ?? [])])].sort();
}

watch(
  (state) => [JSON.stringify(listed(state)), collectionsOf(state.query).join(), state.query.home],
  (list) => {
    if ($("collections").dataset.list !== list) $("collections").replaceChildren(...listed(state).map((each) => choice(...each)));
    $("collections").dataset.list = list;
    $("collections-section").hidden = listed(state).length < 2;
    const names = collectionsOf(state.query);
    for (const box of $("collections").querySelectorAll("input")) {
      box.checked = names.includes(box.value);
      box.disabled = box.checked && (names.length === 1 || box.value === state.query.home);
    }
  },
);

watch(
  ({ listing, shortlist }) => [listing, shortlist.length],
  (listing, entries) => {
    $("results").hidden = listing;
    $("listing").hidden = !listing;
    $("show-hits").ariaPressed = !listing;
    $("show-shortlist").ariaPressed = listing;
    $("listed").textContent = entries;
  },
);

watch(
  (state) => [state.errors, answerOf(state)?.error],
  (errors, failure) => {
    const messages = new Set([failure, ...Object.values(errors)].filter(Boolean).map(sentence));
    $("error").hidden = !messages.size;
    $("error-text").textContent = [...messages].join(" ");
    $("retry").hidden = !(failure || errors.catalog);
    if (errors.file || errors.report) $("error").scrollIntoView({ block: "nearest" });
  },
);

watch(
  ({ removed, listing }) => [removed, listing],
  (removed, listing) => {
    $("removed").hidden = !lastRemoved(removed).some(({ note, risk }) => listing || note || risk);
    $("removed-text").textContent = `Removed from the shortlist: ${lastRemoved(removed).length}.`;
  },
);

$("show-hits").onclick = () => go({ listing: false });
$("show-shortlist").onclick = () => go({ listing: true });
$("undo").onclick = undo;
$("skip").onclick = () => $("main").focus();
$("retry").onclick = () => (answerOf(state)?.error ? search() : refreshCatalog());
