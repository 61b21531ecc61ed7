// The hits of the query, a page at a time, with all that narrowed the search or that it missed.

import { $, button, capital, count, element, number, refill, say } from "../dom.js";
import { edit, go } from "../navigation.js";
import { MOST_HITS, PAGE, isEmpty, pictureKey } from "../query.js";
import { isOutdated, search } from "../searching.js";
import { add, addSearch, entryOf, remove } from "../shortlist.js";
import { answerOf, state, update, watch } from "../store.js";
import { inWords } from "./filters.js";
import { closeness, identity, stageOf } from "./marks.js";

const hitsOf = (state) => answerOf(state)?.result?.hits ?? [];
// An address may name a page past the last.
const pageOf = (state) => Math.max(0, Math.min(state.page, Math.ceil(hitsOf(state).length / PAGE) - 1));
const shown = (state) => hitsOf(state).slice(pageOf(state) * PAGE, (pageOf(state) + 1) * PAGE);

export function setListed(answer, hits, on) {
  return on ? add(answer, hits) : remove(hits.map((hit) => entryOf(state, hit)).filter(Boolean));
}

function card(answer, hit, rank) {
  const box = element("input", { type: "checkbox", ariaLabel: `Shortlist ${hit.id}`, onchange: () => setListed(answer, [hit], box.checked) });
  const open = element("button", { type: "button", className: "open", onclick: () => update({ opened: rank - 1 }) }, stageOf(hit), identity(hit));
  const heading = element("label", { className: "heading" }, box, element("span", { className: "rank quiet" }, String(rank)), closeness(hit));
  return element("li", { className: "card" }, heading, open, hit.reason && element("p", { className: "reason" }, capital(hit.reason)));
}

function emptiness(state) {
  const answer = answerOf(state);
  if (state.catalog && !state.catalog.collections.length) return ["No collection yet", "Make one with “lookalike index FOLDER”."];
  if (isEmpty(state.query)) return ["Find the marks that look, read or sound like yours", "Type a name, choose, drop or paste an image, or do both."];
  return answer?.result && !hitsOf(state).length ? ["No hits", "Nothing that was searched matches and passes the filters. That is no clearance."] : ["", ""];
}

watch(
  (state) => [answerOf(state), pageOf(state), isEmpty(state.query), state.catalog === null, state.catalog?.collections.length === 0],
  (answer, page, empty) => {
    const [hits, [title, advice]] = [hitsOf(state), emptiness(state)];
    const [first, pages] = [page * PAGE, Math.ceil(hits.length / PAGE)];
    const waiting = !empty && !title && !answer?.result && !answer?.error;
    const ghosts = Array.from({ length: waiting ? 12 : 0 }, () => element("li", { className: "ghost" }));
    $("hits").replaceChildren(...ghosts, ...shown(state).map((hit, place) => card(answer, hit, first + place + 1)));
    $("results").ariaBusy = waiting;
    $("empty").hidden = !title;
    $("empty-title").textContent = title;
    $("empty-advice").textContent = advice;
    const range = `Hits ${number(first + 1)}–${number(first + shown(state).length)} of ${hits.length === MOST_HITS ? "the first " : ""}${number(hits.length)}`;
    $("status").textContent = waiting ? "Searching…" : hits.length ? range : "";
    $("tick-page").hidden = !hits.length;
    $("add-search").hidden = !answer?.result;
    $("pages").hidden = pages < 2;
    $("page").textContent = `Page ${page + 1} of ${pages}`;
    $("previous").disabled = page === 0;
    $("next").disabled = page + 1 >= pages;
    $("last").hidden = hits.length < MOST_HITS || page + 1 < pages;
  },
);

watch(
  (state) => [answerOf(state), pageOf(state), state.shortlist, state.catalog],
  (answer, _, shortlist) => {
    const listed = shown(state).map((hit) => Boolean(entryOf(state, hit)));
    $("hits").querySelectorAll("input").forEach((box, place) => (box.checked = listed[place]));
    $("tick-page").textContent = listed.every(Boolean) ? "Untick this page" : "Tick this page";
    $("tick-page").onclick = () => setListed(answer, shown(state), !listed.every(Boolean));
    const added = shortlist.some(({ key }) => key === answer?.key);
    $("add-search").textContent = added ? "Search is in the report" : "Add this search to the report";
    $("add-search").ariaDisabled = added;
  },
);

// Each choice that can keep a hit out of the list, in words, and the change that undoes it.
export function narrowing(query) {
  return [
    query.crop && ["Only the crop", { crop: "" }],
    query.part && [`Only the ${query.part}`, { part: "" }],
    query.name.trim() && pictureKey(query) && ["The name replaces the image's words", { name: "", match: "" }],
    query.name.trim() && query.match && [`Name: ${query.match.replace("-", " ")}`, { match: "" }],
    query.minScore && [`Score at least ${query.minScore}`, { minScore: "" }],
    ...query.filters.map((filter, place) => String(filter[2]).trim() && [capital(inWords(filter)), { filters: query.filters.toSpliced(place, 1) }]),
  ].filter(Boolean);
}

watch(
  ({ query, catalog }) => [query, catalog],
  (query) => refill($("narrowing"), narrowing(query).map(([words, undone]) => button(words, () => edit(undone), { className: "chip", title: "Remove" }))),
);

function caveats({ query, result: { scope, views } }) {
  const causes = [
    [scope.without_image, "without an image"],
    [scope.unreadable, "unreadable"],
    [scope.lacking_field, "lacking a filtered field"],
  ].filter(([marks]) => marks > 0);
  const total = causes.reduce((sum, [marks]) => sum + marks, 0);
  return [
    ...scope.unmatched,
    total && `${count(total, "record")} could not be searched: ${causes.map(([marks, cause]) => `${number(marks)} ${cause}`).join(", ")}.`,
    scope.unread && `The wording of ${count(scope.unread, "mark")} is unknown: no name is recorded, and no image was read.`,
    query.part && views[0]?.kind !== query.part && `The mark has no separate ${query.part}, so all of it was compared.`,
  ].filter(Boolean).join(" ");
}

watch(
  (state) => [answerOf(state), state.catalog],
  (answer) => {
    say($("caveat"), answer?.result && caveats(answer));
    $("outdated").hidden = !(answer?.result && state.catalog && isOutdated(answer, state.catalog));
  },
);

function turn(by) {
  go({ page: pageOf(state) + by });
  $("main").focus({ preventScroll: true });
}

// However another page or search comes, its best hits are the ones in view.
watch(
  (state) => [pageOf(state), answerOf(state)?.key, state.listing],
  () => $("main").getBoundingClientRect().top < 0 && $("main").scrollIntoView(),
);

$("previous").onclick = () => turn(-1);
$("next").onclick = () => turn(1);
$("add-search").onclick = () => $("add-search").ariaDisabled === "true" || addSearch(answerOf(state));
$("again").onclick = search;
