// What outlasts a reload, in the browser's IndexedDB: `images`, `shortlist` and `cover`.

const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(new Error(`The browser cannot store your work: ${request.error?.message ?? "it gave no reason"}`));
  });

let opening = null;

async function transaction(name, mode) {
  opening ??= settled(
    Object.assign(indexedDB.open("lookalike"), {
      onupgradeneeded: ({ target }) => ["images", "shortlist", "cover"].forEach((each) => target.result.createObjectStore(each, { keyPath: "key" })),
    }),
  );
  return (await opening).transaction(name, mode);
}

export const get = async (name, key) => settled((await transaction(name)).objectStore(name).get(key));
export const all = async (name) => settled((await transaction(name)).objectStore(name).getAll());

export async function write(name, put, remove = []) {
  const writing = await transaction(name, "readwrite");
  for (const each of put) writing.objectStore(name).put(each);
  for (const each of remove) writing.objectStore(name).delete(each.key);
  writing.commit();
  await settled(writing);
}
