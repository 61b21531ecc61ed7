// Building elements. Children are nodes or plain text, so nobody's words ever become markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function place(node, { left, top, right, bottom }) {
  node.style.inset = [top, 1 - right, 1 - bottom, left].map((edge) => `${100 * edge}%`).join(" ");
  return node;
}

// An image as large as its stage allows, so that boxes in fractions of it line up.
export function fitToStage(image) {
  image.addEventListener("load", () => {
    image.parentNode.style.setProperty("--aspect", image.naturalWidth / image.naturalHeight);
  });
  return image;
}

export const count = (number, noun) =>
  `${Number(number).toLocaleString("en")} ${noun}${Number(number) === 1 ? "" : "s"}`;

export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");
}
