/** The value that a share of the others do not exceed. */
export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];

export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

export async function timed(work) {
  const began = performance.now();
  const result = await work();
  return { result, ms: performance.now() - began };
}

/** Does `work` `count` times, with `lanes` of them under way at once. */
export async function inLanes(lanes, count, work) {
  let next = 0;
  await Promise.all(
    Array.from({ length: lanes }, async (_, lane) => {
      while (next < count) await work(next++, lane);
    }),
  );
}
