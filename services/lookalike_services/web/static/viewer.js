// A hit beside the query, with the regions that matched outlined.

import { $, element, fitToStage, kindOf, place, sentence } from "./dom.js";
import { cellsOf } from "./filters.js";
import { PAGE, definitions, thumbnailOf } from "./results.js";

function figure(caption, content) {
  const stage = element("div", { className: "stage" }, content);
  return element("figure", {}, stage, element("figcaption", { className: "quiet" }, caption));
}

const captioned = (side, view) => (view ? `${side}: ${kindOf(view)}` : side);

function outlined(image, view) {
  if (!(image instanceof HTMLImageElement)) return image;
  const outline = view ? [place(element("span", { className: "outline" }), view.box)] : [];
  return element("div", { className: "picture" }, fitToStage(image), ...outline);
}

function chanceOf({ falseMatches }) {
  if (falseMatches === undefined) return "";
  const number = falseMatches < 1 ? "Fewer than 1" : `About ${Math.round(falseMatches).toLocaleString("en")}`;
  return ` ${number} in 10,000 unrelated marks would be as alike.`;
}

export function openViewer(results, index, onSearch) {
  const [hit, { request, picture }] = [results.hits[index], results.search];
  const query = picture
    ? figure(captioned("Query", hit.queryView), outlined(element("img", { src: picture, alt: "" }), hit.queryView))
    : figure("Query", element("q", {}, request.name ?? request.text));
  const found = outlined(thumbnailOf(request.collection, hit), hit.itemView);
  $("pair").replaceChildren(query, figure(captioned("Hit", hit.itemView), found));
  $("viewer-title").textContent = `${index + 1}. ${hit.id}`;
  const alone = ` The outlined regions alone score ${hit.directScore.toFixed(2)}.`;
  const why = hit.nameScore === undefined ? "" : ` ${sentence(hit.reason)}`;
  const score = element("b", {}, `Score ${hit.score.toFixed(2)}.`);
  $("viewer-score").replaceChildren(score, !hit.itemView || hit.directScore === hit.score ? "" : alone, why, chanceOf(hit));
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
