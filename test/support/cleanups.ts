const cleanups = [];

/** Runs when the current test is done or, outside a test, when the current file is. The latest runs first. */
export const cleanUp = (action) => cleanups.push(action);

/** Returns a function that runs the cleanups added from now on. */
export function cleanUpFromHere() {
  const earlier = cleanups.length;
  return async () => {
    for (const action of cleanups.splice(earlier).reverse()) await action();
  };
}
