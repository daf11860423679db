import { COLLEAGUES, STARTER } from './staff.js';

/**
 * Makes the single steps of a model. A task's `duty` is `decision`, `chore` (an `ask`, or `decides: false`) or
 * `own` (the starter's). `where` describes the blocks around the step: see random-model.ts.
 */
export class RandomSteps {
  count = 0;

  constructor(random, isYaml) {
    this.random = random;
    this.isYaml = isYaml;
  }

  block(kind, more, name = kind) {
    const number = ++this.count;
    return { kind, id: `${name}${number}`, number, exits: [], ...more };
  }

  /** The variables that a BPMN form offers. A YAML `ask` sets none. */
  fields(share) {
    const { chance } = this.random;
    return this.isYaml ? [] : ['amount', 'note'].filter(() => chance(share));
  }

  decision(where, more) {
    const { chance } = this.random;
    const people = this.deciders(where);
    const allowSelf = !people.by.starter && chance(0.08);
    const task = { duty: 'decision', ...people, allowSelf, fields: this.fields(0.25), ...more };
    return this.block('task', task, 'decide');
  }

  deciders(where) {
    const { chance, oneOf, pick } = this.random;
    const quorum = () => pick(['all', 2]);
    return oneOf(
      [12, () => ({ by: { users: [pick(COLLEAGUES)] } })],
      [5, () => ({ by: { role: pick(['finance', 'finance', 'legal']) } })],
      [2, () => ({ by: { manager: true } })],
      [2, () => ({ by: { users: [STARTER, pick(COLLEAGUES)] } })],
      [2, () => ({ by: { byAmount: true } })],
      [where.afterTask && !this.requestNamesStarter && 0.6, () => ({ by: { users: [STARTER] } })],
      [where.afterTask && !this.isYaml && 1, () => ({ by: { nobody: true } })],
      [this.isYaml && 1.5, () => ({ by: { starter: true } })],
      [2, () => ({ by: { users: COLLEAGUES }, quorum: quorum(), sequential: chance(0.3) })],
      [1, () => ({ by: { users: ['ann', STARTER, 'bob'] }, quorum: quorum(), sequential: chance(0.3) })],
      [1.5, () => ({ by: { role: 'finance' }, quorum: quorum() })],
      [
        !this.isYaml && !where.inItem && 1,
        () => ({ by: { users: COLLEAGUES, drawn: true }, quorum: quorum(), sequential: chance(0.3) }),
      ],
    );
  }

  /** A decision of one person, who is named and is not the starter. */
  plainDecision(more) {
    const by = { users: [this.random.pick(COLLEAGUES)] };
    return this.block('task', { duty: 'decision', by, fields: this.fields(0.25), ...more }, 'decide');
  }

  chore() {
    const by = this.random.pick([{ users: ['bob'] }, { users: ['cat'] }, { role: 'finance' }]);
    return this.block('task', { duty: 'chore', by, fields: this.fields(0.5) }, 'chore');
  }

  own(by = this.random.pick([{ starter: true }, { starter: true, initiator: !this.isYaml }])) {
    return this.block('task', { duty: 'own', by, fields: this.fields(0.6) }, 'own');
  }

  write(where) {
    const { chance } = this.random;
    const keys = {
      evenIfRefused: chance(0.12),
      idempotent: chance(0.25),
      repeat: chance(0.1),
      retry: chance(0.3) ? 1 : 0,
    };
    return this.block('call', { writes: true, ...keys, onlyRefused: where.onlyRefused }, 'write');
  }

  /** A call that is not a write. In BPMN its result may replace the amount. */
  read() {
    const { chance } = this.random;
    return this.block('call', { harmless: chance(0.3), computes: !this.isYaml && chance(0.2) }, 'read');
  }

  /** A timer. In BPMN a message may race it. */
  wait(where) {
    const hearsMessage = !this.isYaml && !where.inItem && !where.inLoop && this.random.chance(0.6);
    return this.block('wait', { hearsMessage });
  }

  any(where) {
    const { chance, oneOf } = this.random;
    return oneOf(
      [8, () => this.decision(where, { optional: !where.underRoute && chance(0.08) })],
      [!where.inBranches && !where.inItem && 0.5, () => this.decision(where, { overrules: true })],
      [5, () => this.write(where)],
      [1.5, () => this.read()],
      [2, () => this.chore()],
      [where.afterTask && 1, () => this.own()],
      [1, () => this.wait(where)],
    );
  }
}
