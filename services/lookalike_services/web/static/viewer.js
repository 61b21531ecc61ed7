// A hit beside the query, with the regions that matched outlined.

import { $, element, fitToStage, place, sentence } from "./dom.js";
import { cellsOf } from "./filters.js";
import { PAGE, definitions, thumbnailOf } from "./results.js";

function figure(caption, content) {
  const stage = element("div", { className: "stage" }, content);
  return element("figure", {}, stage, element("figcaption", { className: "quiet" }, caption));
}

const captioned = (side, view) => (view ? `${side}: ${view.kind}` : side);

function outlined(image, view) {
  if (!(image instanceof HTMLImageElement)) return image;
  const [left, top, right, bottom] = view?.box ?? [];
  const outline = view ? [place(element("span", { className: "outline" }), { left, top, right, bottom })] : [];
  return element("div", { className: "picture" }, fitToStage(image), ...outline);
}

function chanceOf({ false_matches: falseMatches }) {
  if (falseMatches === null) return "";
  const number = falseMatches < 1 ? "Fewer than 1" : `About ${Math.round(falseMatches).toLocaleString("en")}`;
  return ` ${number} in 10,000 unrelated marks would be as alike.`;
}

export function openViewer(results, index, onSearch) {
  const [hit, { request, picture }] = [results.hits[index], results.search];
  const query = picture
    ? figure(captioned("Query", hit.query_view), outlined(element("img", { src: picture, alt: "" }), hit.query_view))
    : figure("Query", element("q", {}, request.name ?? request.text));
  const found = outlined(thumbnailOf(request.collection, hit), hit.item_view);
  $("pair").replaceChildren(query, figure(captioned("Hit", hit.item_view), found));
  $("viewer-title").textContent = `${index + 1}. ${hit.id}`;
  const alone = ` The outlined regions alone score ${hit.direct_score.toFixed(2)}.`;
  const why = hit.name_score === null ? "" : ` ${sentence(hit.reason)}`;
  const score = element("b", {}, `Score ${hit.score.toFixed(2)}.`);
  $("viewer-score").replaceChildren(score, !hit.item_view || hit.direct_score === hit.score ? "" : alone, why, chanceOf(hit));
  const records = (hit.copies.length ? hit.copies : [hit]).map(({ id, metadata }) =>
    element("section", {}, element("h3", {}, id), definitions(cellsOf(metadata))),
  );
  $("records").replaceChildren(...records);
  $("viewer-tick").checked = results.ticked.has(hit);
  $("viewer-tick").onchange = (event) => results.tick(hit, event.target.checked);
  $("viewer-search").onclick = () => {
    $("viewer").close();
    onSearch(hit);
  };

  function step(by) {
    if (!results.hits[index + by]) return;
    const page = Math.floor((index + by) / PAGE);
    if (page !== results.page) results.show(page);
    openViewer(results, index + by, onSearch);
  }
  $("viewer-previous").onclick = () => step(-1);
  $("viewer-next").onclick = () => step(1);
  $("viewer-close").onclick = () => $("viewer").close();
  $("viewer").onkeydown = ({ key }) => {
    if (key === "ArrowLeft" || key === "ArrowRight") step(key === "ArrowLeft" ? -1 : 1);
  };
  $("viewer").onclose = () => $("hits").querySelectorAll(".open")[index % PAGE]?.focus();
  if (!$("viewer").open) $("viewer").showModal();
}
