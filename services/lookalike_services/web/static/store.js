// The page's one piece of state. Views draw it and call actions, and keep nothing of their own.

import { blankQuery, keyOf } from "./query.js";

export const NO_COVER = { title: "", client: "", matter: "", author: "" };

export let state = {
  // What the address holds: the query, the page of its hits, and whether the shortlist is shown.
  query: blankQuery(),
  page: 0,
  listing: false,
  // The server's collections, and what each query's picture looks like, by `pictureKey`.
  catalog: null,
  pictures: {},
  // The last search: its `key` and `query`, and a `result` or an `error` once it has ended.
  answer: null,
  // The place of the hit that is open, and the crop that is being drawn.
  opened: null,
  cropping: null,
  shortlist: [],
  removed: [],
  cover: NO_COVER,
  // What is under way, and why the last try failed, by the name of the task.
  busy: {},
  errors: {},
  // Rises whenever pictures that failed to load are worth another try.
  attempt: 0,
};

const watchers = [];
let drawing = false;

export function update(changes) {
  state = { ...state, ...changes };
  if (drawing) return;
  drawing = true;
  try {
    for (let drawn = null; drawn !== state; ) {
      drawn = state;
      for (const watcher of watchers) watcher();
    }
  } finally {
    drawing = false;
  }
}

// Calls `draw` with what `pick` takes from the state, whenever any of that changes.
export function watch(pick, draw) {
  let last = null;
  watchers.push(() => {
    const picked = pick(state);
    if (last && picked.every((value, place) => value === last[place])) return;
    last = picked;
    draw(...picked);
  });
}

// Only the answer to the query on the screen is ever shown, ticked or reported.
export const answerOf = ({ answer, query }) => (answer?.key === keyOf(query) ? answer : null);

// Runs a task. Its error shows until it is tried again, or the query changes.
export async function attempt(task, work) {
  update({ busy: { ...state.busy, [task]: true }, errors: { ...state.errors, [task]: null } });
  try {
    return await work();
  } catch (error) {
    update({ errors: { ...state.errors, [task]: error.message } });
  } finally {
    update({ busy: { ...state.busy, [task]: false } });
  }
}
