// The mark that is searched for: its name, its picture, and the words that were read in that.

import { $, setValue } from "../dom.js";
import { edit } from "../navigation.js";
import { NO_PICTURE, blankQuery, pictureKey } from "../query.js";
import { dropFile, search, searchForFile } from "../searching.js";
import { answerOf, state, watch } from "../store.js";
import { openCropper } from "./cropper.js";
import { boxOf, framed, wordMark } from "./marks.js";

const form = $("query");
const isNarrow = () => matchMedia("(max-width: 760px)").matches;
const TYPED = { name: $("name"), text: $("words"), minScore: $("min-score") };

watch(
  ({ query }) => [query],
  (query) => {
    for (const [field, control] of Object.entries(TYPED)) setValue(control, query[field]);
    for (const radio of form.elements.part) radio.checked = radio.value === query.part;
    $("match").value = query.match;
    $("fold").checked = !query.unfolded;
    $("mark").hidden = !pictureKey(query);
    $("pick").hidden = $("description").hidden = Boolean(pictureKey(query));
    $("uncrop").hidden = !query.crop;
  },
);

watch(
  ({ query, pictures }) => [pictures[pictureKey(query)], query.crop, query.id],
  (picture, crop, id) => {
    $("preview").replaceChildren(picture?.url ? framed(picture, boxOf(crop)) : wordMark(picture?.words ?? id));
    $("mark-name").textContent = picture?.name ?? id;
    $("open-cropper").hidden = $("parts").hidden = !picture?.url;
  },
);

watch(
  (state) => [answerOf(state)?.result?.read, state.query.name.trim()],
  (read, name) => {
    $("reading").hidden = !read || Boolean(name);
    $("read").textContent = read ?? "";
  },
);

watch(
  ({ busy }) => [busy.file],
  (busy) => (form.ariaBusy = Boolean(busy)),
);

for (const [field, control] of Object.entries(TYPED)) control.oninput = () => edit({ [field]: control.value }, control);
$("narrow").open = !isNarrow();
form.onsubmit = (event) => {
  event.preventDefault();
  edit({});
  search();
  if (isNarrow()) $("main").scrollIntoView();
};
$("parts").onchange = () => edit({ part: form.elements.part.value });
$("match").onchange = () => edit({ match: $("match").value });
$("fold").onchange = () => edit({ unfolded: $("fold").checked ? "" : "yes" });
$("correct").onclick = () => {
  edit({ name: $("read").textContent }, $("name"));
  $("name").select();
};
$("pick").onclick = $("replace").onclick = () => $("file").click();
$("file").onchange = () => {
  if ($("file").files.length) searchForFile($("file").files[0]);
  $("file").value = "";
};
$("remove").onclick = () => {
  edit(NO_PICTURE);
  $("pick").focus();
};
$("open-cropper").onclick = $("preview").onclick = openCropper;
$("uncrop").onclick = () => {
  edit({ crop: "" });
  $("open-cropper").focus();
};
$("new-search").onclick = () => {
  dropFile();
  edit({ ...blankQuery(), collections: state.query.collections });
  $("name").focus();
};
