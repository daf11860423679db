/** A seeded generator, so that a failure is reproduced by its seed alone. */
export function randomness(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), state | 1);
    const spread = mixed ^ (mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61));
    return ((spread ^ (spread >>> 14)) >>> 0) / 2 ** 32;
  };
  return {
    chance: (share) => next() < share,
    pick: (items) => items[Math.floor(next() * items.length)],
    /** Calls one of the `[weight, make]` options. A weight of false or undefined rules its option out. */
    oneOf(...options) {
      let left = next() * options.reduce((sum, [weight]) => sum + (weight || 0), 0);
      for (const [weight, make] of options) {
        left -= weight || 0;
        if (left < 0) return make();
      }
    },
  };
}
