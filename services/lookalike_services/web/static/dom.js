// Building elements. Children are nodes or plain text, so nobody's words ever become markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export const button = (label, onclick, properties = {}) => element("button", { type: "button", onclick, ...properties }, label);

// Setting a value that a control already has would move the caret.
export function setValue(control, value) {
  if (control.value !== value) control.value = value;
}

// New controls take the place of the old. The focus stays on its twin, or else on the nearest one.
export function refill(parent, children) {
  const controls = () => [...parent.querySelectorAll("button, input, select, textarea")];
  const [focused, place] = [document.activeElement, controls().indexOf(document.activeElement)];
  const key = focused.closest("[data-key]")?.dataset.key;
  parent.replaceChildren(...children);
  if (place < 0) return;
  const twin = key && controls().find((each) => each.tagName === focused.tagName && each.closest("[data-key]")?.dataset.key === key);
  (twin || controls()[place] || controls().at(-1) || $("main")).focus({ preventScroll: true });
}

// Shows an element if it has something to say.
export function say(node, text) {
  node.textContent = text || "";
  node.hidden = !text;
}

export function showDialog(dialog, open) {
  if (open !== dialog.open) dialog[open ? "showModal" : "close"]();
}

// A box is [left, top, right, bottom], in fractions of its parent.
export function place(node, [left, top, right, bottom]) {
  node.style.inset = [top, 1 - right, 1 - bottom, left].map((edge) => `${100 * edge}%`).join(" ");
  return node;
}

// The first click of a double click may bring another control under the pointer. That one is spared.
export function ignoreStrayClicks() {
  let [first, stray] = [null, false];
  const control = ({ target }) => target.closest("button, label, a, input") ?? target;
  addEventListener("mousedown", (event) => {
    if (event.detail < 2) first = control(event);
    stray = control(event) !== first;
  }, true);
  addEventListener("click", (event) => {
    if (!stray || !event.detail) return;
    event.preventDefault();
    event.stopPropagation();
  }, true);
}

export const number = (value) => Number(value).toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${Number(value) === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sentence = (text) => text && capital(text) + (/[.?”]$/.test(text) ? "" : ".");
