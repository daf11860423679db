const cleanups = [];

/** Runs once the tests of the current file are done, the latest first. */
export const cleanUp = (action) => cleanups.push(action);

export async function cleanAll() {
  for (const action of cleanups.splice(0).reverse()) await action();
}
