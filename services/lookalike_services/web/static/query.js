// A query, as the address spells it and as the server takes it.

export const PAGE = 24;
export const MOST_HITS = 1000;

// A new picture starts from these, so that no choice made for the last one narrows its hits.
export const NO_PICTURE = { image: "", id: "", home: "", crop: "", part: "" };

export const blankQuery = () => ({
  name: "",
  match: "",
  text: "",
  // `image` is a key in the browser's own storage, and `id` a mark of the collection `home`.
  ...NO_PICTURE,
  collections: [],
  // Each is [field, operator, value]. The operator "in" has a list of values that were ticked.
  filters: [],
  minScore: "",
  unfolded: "",
});

const TEXTS = Object.keys(blankQuery()).filter((name) => blankQuery()[name] === "");
const quoted = (value) => (/[",]|\sor\s/i.test(value) ? `"${value.replaceAll('"', '""')}"` : value);

export const pictureKey = ({ image, id, home }) => image || (id && `${home}/${id}`);

function where({ filters }) {
  return filters
    .map(([field, operator, value]) => (operator === "in" ? [field, "=", value.map(quoted).join()] : [field, operator, value.trim()]))
    .filter(([, , value]) => value)
    .map((parts) => parts.join(""));
}

// The fields that say what is looked for, but for the bytes of an image.
export function subject(query) {
  const name = query.name.trim();
  const text = pictureKey(query) ? "" : query.text.trim();
  const fields = { name: name && [name], match: name && query.match, text, id: query.id, crop: query.crop, part: query.part };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
}

// A stored mark is looked up in the first collection.
export const collectionsOf = ({ home, collections }) => [...new Set([home, ...collections].filter(Boolean))];

export const request = (query) => ({ ...subject(query), where: where(query), min_score: query.minScore.trim().replace(",", ".") || null, fold: !query.unfolded, k: MOST_HITS });

export const isEmpty = (query) => !query.image && !Object.keys(subject(query)).length && !where(query).length;

// The mark that a query is about, whatever its crop and filters are.
export const markKey = (query) => pictureKey(query) || `${query.name.trim()}\n${query.text.trim()}`.toLowerCase();

// Two queries with the same key have the same hits.
export const keyOf = (query) => JSON.stringify([query.image, collectionsOf(query), request(query)]);

// The part after # never reaches a server, or its logs.
export function toAddress({ query, page, listing }) {
  const pairs = [
    ...TEXTS.filter((name) => query[name]).map((name) => [name, query[name]]),
    ...query.collections.map((name) => ["in", name]),
    ...query.filters.map((filter) => ["filter", JSON.stringify(filter)]),
    ...(page ? [["page", page + 1]] : []),
    ...(listing ? [["view", "shortlist"]] : []),
  ];
  return `#${new URLSearchParams(pairs)}`;
}

export function fromAddress(hash) {
  const pairs = new URLSearchParams(hash.slice(1));
  const texts = Object.fromEntries(TEXTS.map((name) => [name, pairs.get(name) ?? ""]));
  const query = { ...texts, collections: pairs.getAll("in"), filters: pairs.getAll("filter").map(parsedFilter) };
  return { query, page: Math.max(0, (parseInt(pairs.get("page")) || 1) - 1), listing: pairs.get("view") === "shortlist" };
}

// One that was cut off on its way stays, as a filter that the server will refuse.
function parsedFilter(text) {
  try {
    const [field, operator, value] = JSON.parse(text);
    return [String(field), String(operator), operator === "in" ? value.map(String) : String(value)];
  } catch {
    return ["?", "=", text];
  }
}
