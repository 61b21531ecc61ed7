// The shortlist by its searches, and the report that is made from it.

import { $, button, capital, element, refill, setValue } from "../dom.js";
import { toAddress } from "../query.js";
import { bySearch, clear, download, remove, setCover } from "../shortlist.js";
import { state, watch } from "../store.js";
import { narrowing } from "./hits.js";
import { closeness, identity, reviewer, showReviews, stageOf } from "./marks.js";

const cover = [...$("cover").querySelectorAll("input")];
const downloads = [...$("downloads").querySelectorAll("[data-format]")];

function item(entry) {
  const { hit, rank, found } = entry;
  const about = hit
    ? [identity(hit), element("p", {}, closeness(hit), ` Rank ${rank}. ${capital(hit.reason)}`)]
    : [element("b", {}, "The search itself"), element("p", {}, found ? "It is in the report, even with no hit selected." : "It gave no hits.")];
  const drop = button("×", () => remove([entry]), { ariaLabel: `Remove ${hit?.id ?? "this search"} from the shortlist` });
  return element("li", { className: "entry" }, hit ? stageOf(hit) : element("span"), element("div", {}, ...about), reviewer(entry), drop);
}

function section(entries) {
  const { query, label, result } = entries[0].search;
  const when = new Date(result.scope.searched).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  const heading = element("h3", {}, element("a", { href: toAddress({ query }), dir: "auto" }, label), element("span", { className: "quiet" }, ` ${[when, ...narrowing(query).map(([words]) => words)].join(" · ")}`));
  return element("section", {}, heading, element("ul", {}, ...entries.map(item)));
}

watch(
  ({ listing, shortlist, catalog }) => [listing, shortlist.map(({ key }) => key).join("\n"), catalog === null],
  (listing) => {
    refill($("entries"), listing ? bySearch(state.shortlist).map(section) : []);
    showReviews($("entries"), state.shortlist);
    $("report").hidden = !state.shortlist.length;
    $("no-entries").hidden = state.shortlist.length > 0;
  },
);

watch(
  ({ shortlist }) => [shortlist],
  (shortlist) => showReviews($("entries"), shortlist),
);

watch(
  ({ cover, busy }) => [cover, busy.report],
  (texts, busy) => {
    for (const input of cover) setValue(input, texts[input.name]);
    for (const each of downloads) each.ariaDisabled = Boolean(busy);
    $("report").ariaBusy = Boolean(busy);
  },
);

for (const input of cover) input.oninput = () => setCover({ [input.name]: input.value });
for (const each of downloads) each.onclick = () => state.busy.report || download(each.dataset.format);
$("clear").onclick = clear;
