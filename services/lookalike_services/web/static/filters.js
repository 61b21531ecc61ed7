// The rows of filters, each a field, an operator and a value.

import { $, element } from "./dom.js";

const OPERATORS = {
  text: { "~": "has word", "=": "is", "!=": "is not" },
  number: { "=": "is", "!=": "is not", ">=": "at least", "<=": "at most" },
  date: { ">=": "from", "<=": "until", "=": "in" },
  code: { "=": "is within", "!=": "is outside" },
};
const EXAMPLES = { text: "", number: "9, 35", date: "2024-06-30", code: "03.01" };

let fields = [];
let rowsMade = 0;

export function setFields(known) {
  fields = known;
  $("filters").replaceChildren();
  $("add-filter").hidden = !fields.length;
  $("no-fields").hidden = fields.length > 0;
}

export function filters() {
  return [...$("filters").children]
    .map((row) => [...row.querySelectorAll("select, input")].map((control) => control.value))
    .filter(([, , value]) => value.trim())
    .map((parts) => parts.join(""));
}

// A record's cells, in the order of the table's columns.
export function cellsOf(metadata) {
  const order = (name) => fields.findIndex((field) => field.name === name);
  return Object.entries(metadata).sort(([a], [b]) => order(a) - order(b));
}

export function addFilter(onChange) {
  const name = element("select", { ariaLabel: "Field" }, ...fields.map((f) => new Option(f.name, f.name)));
  const operator = element("select", { ariaLabel: "Operator" });
  const value = element("input", { ariaLabel: "Value", autocomplete: "off" });
  const suggestions = element("datalist", { id: `values-${rowsMade++}` });
  const remove = element("button", { type: "button", ariaLabel: "Remove this filter" }, "×");
  const row = element("div", { className: "filter" }, name, operator, value, remove, suggestions);
  value.setAttribute("list", suggestions.id);

  function fit() {
    const { kind, values } = fields[name.selectedIndex];
    const choices = Object.entries(OPERATORS[kind]).map(([sign, words]) => new Option(words, sign));
    operator.replaceChildren(...choices);
    suggestions.replaceChildren(...values.map((each) => new Option(each)));
    Object.assign(value, { value: "", placeholder: values.slice(0, 2).join(", ") || EXAMPLES[kind] });
  }
  name.onchange = fit;
  remove.onclick = () => {
    row.remove();
    $("add-filter").focus();
    onChange();
  };
  fit();
  $("filters").append(row);
  name.focus();
}
