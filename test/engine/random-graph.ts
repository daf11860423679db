import {
  and,
  boundary,
  catches,
  countersign,
  each,
  error,
  message,
  or,
  race,
  service,
  sub,
  terminate,
  throws,
  timer,
  user,
  xor,
} from '../support/model.js';

/** A small seeded generator, so that a failure is reproduced by its seed alone. */
export function randomness(seed) {
  let state = seed;
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return ((Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) >>> 0) % 1_000_000) / 1_000_000;
  };
  return { chance: (share) => next() < share, pick: (items) => items[Math.floor(next() * items.length)] };
}

export const VARIABLES = { yes: true, no: false, three: ['x', 'y', 'z'], two: [1, 2] };

/**
 * A random process of nested blocks. Each block has one way in and one way out. Only a step whose id starts
 * with `fix` may follow a refusal, and `tolerant` holds the steps where a quorum may outvote one.
 */
export function randomProcess({ pick, chance }) {
  let count = 0;
  const id = (prefix) => `${prefix}${++count}`;
  const bind = { steps: {} };
  const tolerant = new Set();

  function container(depth, first, last, quorate) {
    const paths = [];
    const nodes = {};
    const add = (prefix, node) => {
      const name = id(prefix);
      nodes[name] = node ?? user(name);
      if (quorate) tolerant.add(name);
      return name;
    };
    const single = (name) => [name, name];
    const split = (gateway, level, conditions, branch = () => block(level - 1)) => {
      const [fork, join] = [add('fork', gateway), add('join', gateway)];
      for (const condition of conditions) {
        const [entry, exit] = branch();
        paths.push(`${fork}${condition} > ${entry}`, `${exit} > ${join}`);
      }
      return [fork, join];
    };
    const orElse = ([entry, exit], alternative) => {
      const merge = add('merge', xor);
      paths.push(`${exit} > ${merge}`, `${alternative} > ${add('fix')} > ${merge}`);
      return [entry, merge];
    };
    const scope = (level, ending, loop, isQuorate) => {
      const inner = container(level - 1, id('start'), ending, quorate || isQuorate);
      return add('box', sub(inner.paths, inner.nodes, loop));
    };

    const leaves = [
      () => single(add('task')),
      () => single(add('task')),
      () => {
        const until = pick(['', 'nrOfCompletedInstances >= 2', 'nrOfCompletedInstances/nrOfInstances > 0.3']);
        const name = add('vote', countersign('three', { sequential: chance(0.4), until }));
        if (until) tolerant.add(name);
        return single(name);
      },
      () => single(add('pause', catches(timer('PT1H')))),
      () => {
        const name = add('call', service);
        bind.steps[name] = { call: 'x.y' };
        return single(name);
      },
    ];
    const composites = [
      (level) => {
        const [a, b] = [block(level - 1), block(level - 1)];
        paths.push(`${a[1]} > ${b[0]}`);
        return [a[0], b[1]];
      },
      (level) => split(and, level, chance(0.3) ? ['', '', ''] : ['', '']),
      (level) => split(xor, level, [pick([' ?yes', ' ?no']), ' ?else']),
      (level) => split(or, level, [' ?yes', pick([' ?yes', ' ?no']), pick([' ?yes', ' ?no'])]),
      (level) => {
        const [entry, exit] = block(level - 1);
        const [head, review, choice, out] = [
          add('merge', xor),
          add('task'),
          add('choice', xor),
          add('merge', xor),
        ];
        paths.push(
          `${exit} > ${review} > ${choice}`,
          `${choice} ?approved > ${out}`,
          `${choice} ?else > ${add('fix')} > ${head} > ${entry}`,
        );
        return [head, out];
      },
      (level) => {
        const back = add('fix');
        const [fork, join] = split(and, level, ['', ''], () => {
          const [entry, exit] = block(level - 1);
          const [review, choice, out] = [add('task'), add('choice', xor), add('merge', xor)];
          paths.push(
            `${exit} > ${review} > ${choice}`,
            `${choice} ?approved > ${out}`,
            `${choice} ?else > ${back}`,
          );
          return [entry, out];
        });
        const head = add('merge', xor);
        paths.push(`${back} > ${head} > ${fork}`);
        return [head, join];
      },
      (level) => single(scope(level, chance(0.2) ? terminate : undefined, '')),
      (level) => {
        const until = pick(['', 'nrOfCompletedInstances >= 1']);
        return single(scope(level, undefined, each('two', { sequential: chance(0.5), until }), !!until));
      },
      (level) => {
        const host = chance(0.5) ? add('task') : scope(level, undefined, '', true);
        return orElse(single(host), add('late', boundary(host, timer('PT2H'))));
      },
      (level) => {
        const host = scope(level, throws('E'), '');
        return orElse(single(host), add('caught', boundary(host, error('E'))));
      },
      () => {
        const [gateway, note, clock] = [
          add('race', race),
          add('note', catches(message('m'))),
          add('pause', catches(timer('PT3H'))),
        ];
        paths.push(`${gateway} > ${note}`, `${gateway} > ${clock}`);
        return orElse([gateway, note], clock);
      },
      () => {
        const host = add('task');
        paths.push(`${add('tick', boundary(host, timer('PT1H'), false))} > ${add('aside', service)}`);
        return single(host);
      },
    ];
    const block = (level) => (level <= 0 || chance(0.2) ? pick(leaves)() : pick(composites)(level));

    const [entry, exit] = block(depth);
    paths.push(`${first} > ${entry}`, `${exit} > ${last ? add('stop', last) : id('end')}`);
    return { paths, nodes };
  }

  return { ...container(pick([2, 3, 3, 4]), 'start'), bind, tolerant };
}
