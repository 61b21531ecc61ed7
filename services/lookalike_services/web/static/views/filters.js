// The filters. A field with few values is a list to tick, and any other has a value to type.

import { $, button, capital, element, number, refill, setValue } from "../dom.js";
import { edit } from "../navigation.js";
import { collectionsOf } from "../query.js";
import { state, watch } from "../store.js";
import { searched } from "./frame.js";

const OPERATORS = {
  text: { "~": "has all the words", "=": "is", "!=": "is not" },
  number: { "=": "is", "!=": "is not", ">=": "is at least", "<=": "is at most" },
  date: { ">=": "is from", "<=": "is up to", "=": "is in" },
  code: { "=": "is within", "!=": "is outside" },
};
const EXAMPLES = { text: "", number: "9, 35", date: "2024-06-30", code: "03.01" };
const LISTED_ROLES = ["status", "class"];

// Those of all the searched collections, with the counts of values that a filter takes for one.
function fields() {
  const named = Map.groupBy(searched(state).flatMap((each) => each.fields), ({ name }) => name.toLowerCase());
  return [...named.values()].map((same) => {
    const counts = new Map();
    for (const { values, counts: numbers } of same) {
      values.forEach((value, place) => {
        const plain = /^\d{1,3}$/.test(value) ? String(Number(value)) : value.toLowerCase();
        counts.set(plain, (counts.get(plain) ?? 0) + numbers[place]);
      });
    }
    const listed = LISTED_ROLES.includes(same[0].role) && same.every(({ values }) => values.length);
    return { ...same[0], counts, listed };
  });
}

const kindOf = (name) => fields().find((field) => field.name === name)?.kind ?? "text";
const isListOf = (name) => ([field, operator]) => operator === "in" && field.toLowerCase() === name.toLowerCase();
const ticked = (name) => state.query.filters.find(isListOf(name))?.[2] ?? [];

export function inWords([field, operator, value]) {
  return operator === "in" ? `${field} is ${value.join(" or ")}` : `${field} ${OPERATORS[kindOf(field)][operator] ?? operator} ${value}`;
}

function tick(name, value, on) {
  const values = [...ticked(name).filter((each) => each !== value), ...(on ? [value] : [])];
  const others = state.query.filters.filter((filter) => !isListOf(name)(filter));
  edit({ filters: values.length ? [...others, [name, "in", values]] : others });
}

function list({ name, role, counts }) {
  const values = [...counts.keys()].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const choices = values.map((value) => {
    const box = element("input", { type: "checkbox", name, value, onchange: () => tick(name, value, box.checked) });
    return element("label", { className: "choice" }, box, element("span", {}, value), element("span", { className: "quiet" }, number(counts.get(value))));
  });
  return element("fieldset", { className: role }, element("legend", {}, capital(name)), element("div", { className: "choices" }, ...choices));
}

const blank = ({ name, kind, role }) => [name, role === "status" ? "=" : Object.keys(OPERATORS[kind])[0], ""];

function row([name, sign], place) {
  const change = (filter, control) => edit({ filters: state.query.filters.with(place, filter) }, control);
  const typed = fields().filter((each) => !each.listed);
  const names = new Set([...typed.map((each) => each.name), name]);
  const field = element("select", { ariaLabel: "Field" }, ...[...names].map((each) => new Option(each, each)));
  const operators = Object.entries({ [sign]: sign, ...OPERATORS[kindOf(name)] });
  const operator = element("select", { ariaLabel: "Operator" }, ...operators.map(([each, words]) => new Option(words, each)));
  const value = element("input", { ariaLabel: "Value", autocomplete: "off", placeholder: EXAMPLES[kindOf(name)] });
  const known = typed.find((each) => each.name === name)?.values ?? [];
  const suggestions = element("datalist", { id: `values-${place}` }, ...known.map((each) => new Option(each)));
  value.setAttribute("list", suggestions.id);
  field.onchange = () => change(blank(typed.find((each) => each.name === field.value)));
  operator.onchange = () => change([name, operator.value, value.value]);
  value.oninput = () => change([name, operator.value, value.value], value);
  const remove = () => {
    edit({ filters: state.query.filters.toSpliced(place, 1) });
    $("add-filter").focus();
  };
  const node = element("div", { className: "filter" }, field, operator, value, button("×", remove, { ariaLabel: "Remove this filter" }), suggestions);
  node.dataset.place = place;
  return node;
}

watch(
  ({ catalog, query }) => [catalog, collectionsOf(query).join()],
  () => {
    const lists = LISTED_ROLES.flatMap((role) => fields().filter((field) => field.listed && field.role === role));
    refill($("lists"), lists.map(list));
    $("add-filter").hidden = fields().every(({ listed }) => listed);
    $("no-fields").hidden = fields().length > 0;
  },
);

watch(
  ({ catalog, query }) => [catalog, collectionsOf(query).join(), JSON.stringify(query.filters.map(([field, operator]) => [field, operator === "in"]))],
  () => refill($("filters"), state.query.filters.flatMap((filter, place) => (filter[1] === "in" ? [] : row(filter, place)))),
);

watch(
  ({ catalog, query }) => [query, catalog],
  ({ filters }) => {
    for (const box of $("lists").querySelectorAll("input")) box.checked = ticked(box.name).includes(box.value);
    for (const node of $("filters").children) filters[node.dataset.place].forEach((value, place) => setValue(node.children[place], value));
  },
);

$("add-filter").onclick = () => {
  edit({ filters: [...state.query.filters, blank(fields().find(({ listed }) => !listed))] });
  $("filters").lastChild.firstChild.focus();
};
