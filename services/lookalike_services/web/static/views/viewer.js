// A hit beside the query, with the regions that matched outlined.

import { $, element, number, sentence, showDialog } from "../dom.js";
import { go } from "../navigation.js";
import { PAGE, pictureKey } from "../query.js";
import { searchFor } from "../searching.js";
import { entryOf } from "../shortlist.js";
import { answerOf, state, update, watch } from "../store.js";
import { setListed } from "./hits.js";
import { boxOf, chanceOf, closeness, framed, identity, record, reviewer, showReviews, stageOf, wordMark } from "./marks.js";

const openHit = (state) => answerOf(state)?.result?.hits[state.opened];

function figure(side, view, stage) {
  return element("figure", {}, stage, element("figcaption", { className: "quiet" }, view ? `${side}: ${view.kind}` : side));
}

function asked({ query, label }, picture, view) {
  const shown = picture?.url ? framed(picture, boxOf(query.crop), view?.box) : wordMark(query.name.trim() || picture?.words || label);
  return element("span", { className: "stage" }, shown);
}

function scores(hit) {
  const shares = { picture: hit.picture_score, name: hit.name_score };
  const given = Object.entries(shares).filter(([, score]) => score !== null);
  const both = given.length > 1 ? ` (${given.map(([kind, score]) => `${kind} ${score.toFixed(2)}`).join(", ")})` : "";
  return given.length ? `Score ${hit.score.toFixed(2)} of 1${both}.` : "";
}

watch(
  (state) => [openHit(state), state.pictures[pictureKey(state.query)]],
  (hit, picture) => {
    showDialog($("viewer"), Boolean(hit));
    if (!hit) return;
    const answer = answerOf(state);
    $("viewer-rank").textContent = `Hit ${number(state.opened + 1)} of ${number(answer.result.hits.length)}`;
    $("viewer-previous").ariaDisabled = state.opened === 0;
    $("viewer-next").ariaDisabled = state.opened + 1 === answer.result.hits.length;
    $("pair").replaceChildren(figure("Query", hit.query_view, asked(answer, picture, hit.query_view)), figure("Hit", hit.item_view, stageOf(hit, hit.item_view?.box)));
    $("viewer-title").replaceChildren(identity(hit));
    const read = hit.read && `Read in its image: “${hit.read}”`;
    $("viewer-score").replaceChildren(closeness(hit), ` ${[sentence(hit.reason), chanceOf(hit), scores(hit), read].join(" ")}`);
    $("records").replaceChildren(...(hit.copies.length ? hit.copies : [hit]).map((each) => record(hit, each)));
  },
);

const openEntry = (state) => openHit(state) && entryOf(state, openHit(state));

watch(
  (state) => [openEntry(state)?.key],
  (key) => {
    $("viewer-tick").checked = Boolean(key);
    $("viewer-review").replaceChildren(key ? reviewer(openEntry(state)) : "");
  },
);

watch(
  (state) => [openEntry(state)],
  () => showReviews($("viewer"), state.shortlist),
);

function step(by) {
  const opened = state.opened + by;
  if (!answerOf(state).result.hits[opened]) return;
  const page = Math.floor(opened / PAGE);
  if (page === state.page) update({ opened });
  else go({ page, opened }, $("viewer"));
}

function close(event) {
  event.preventDefault();
  const { opened } = state;
  update({ opened: null });
  $("hits").querySelectorAll(".open")[opened % PAGE]?.focus();
}

$("viewer-previous").onclick = () => step(-1);
$("viewer-next").onclick = () => step(1);
$("viewer-close").onclick = $("viewer").oncancel = close;
$("viewer-tick").onchange = () => setListed(answerOf(state), [openHit(state)], $("viewer-tick").checked);
$("viewer-search").onclick = () => {
  searchFor({ id: openHit(state).id, home: openHit(state).collection });
  $("main").focus({ preventScroll: true });
};
$("viewer").onkeydown = ({ key, target }) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (by && !target.matches("textarea, select")) step(by);
};
