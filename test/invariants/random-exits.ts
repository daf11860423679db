import { RandomSteps } from './random-steps.js';

export const sequence = (...blocks) => ({ kind: 'sequence', blocks: blocks.filter(Boolean), exits: [] });

/**
 * Adds the other ways out of a block. An exit is taken `on` a refusal, a timer, a message or an error, runs its
 * `path`, and then `goes` on after the block, to the end of its scope, back to its `loop`, or to an error end.
 */
export class RandomExits extends RandomSteps {
  /** Gives a block a route for its refusal. */
  routed(host, where, goes) {
    const { chance, pick } = this.random;
    const isTask = host.kind === 'task';
    const vias = this.isYaml
      ? ['refused', 'refused', isTask && 'switch']
      : ['approved', 'approved', host.kind !== 'fork' && 'refused'];
    const mayHaveVerdict = !this.isYaml && isTask && !host.optional;
    const via = host.verdict || (mayHaveVerdict && chance(0.3)) ? 'verdict' : pick(vias.filter(Boolean));
    const exit = this.block('exit', { on: 'refusal', via }, 'route');
    host.exits.push(exit);
    this.lead(exit, { ...where, onlyRefused: !host.optional, mayAppeal: !host.optional }, goes);
    if (via !== 'verdict') return host;

    host.verdict ??= where.inBranches || chance(0.5) ? `ok${host.number}` : 'ok';
    const isEvident = !host.appealOf && exit.path.blocks.length === 0 && ['back', 'fail'].includes(exit.goes);
    for (const task of isTask ? [host] : host.branches) task.refusedWhen = !isEvident || chance(0.3);
    return host;
  }

  /** Lets a timer, a message or an error interrupt a block. In YAML, one `catch` takes them all. */
  guarded(host, where, on) {
    const { chance, pick } = this.random;
    const cuts = host.kind === 'task' && host.duty === 'decision' && !host.optional;
    const trigger = on ?? pick(this.isYaml || where.inItem ? ['timer'] : ['timer', 'timer', 'message']);
    // After a timer boundary, or any boundary on a task, `approved` is false even if no decision was interrupted.
    if ((trigger === 'timer' || host.kind === 'task') && !cuts && where.underRoute && !this.isYaml)
      return host;
    if (cuts && !this.isYaml && !where.inRouted && host.exits.length === 0 && chance(0.4))
      return this.escalated(host, trigger);
    const exit = this.block('exit', { on: trigger, catches: this.isYaml || trigger === 'error' }, 'cut');
    const inner = { ...where, loop: cuts ? where.loop : undefined, mayAppeal: cuts };
    this.lead(exit, { ...inner, onlyRefused: cuts || (host.kind === 'child' && 'perhaps') });
    host.exits.push(exit);
    return host;
  }

  /** An escalation has no route of its own: it is an appeal because it flows on to the same place. */
  escalated(host, on) {
    const exit = this.block('exit', { on, goes: 'on', isEscalation: true }, 'cut');
    exit.path = sequence(this.plainDecision({ appealOf: exit }));
    host.exits.push(exit);
    return host;
  }

  /** A timer that starts a call beside a task, and leaves the task open. */
  reminded(host, where) {
    const call = this.random.chance(0.3) ? this.write(where) : this.read();
    return { ...host, reminder: this.block('exit', { on: 'timer', path: sequence(call) }, 'tick') };
  }

  lead(exit, where, given) {
    const { chance, oneOf } = this.random;
    exit.isRefusal = where.mayAppeal;
    const mayEnd = this.isYaml || !where.inBranch;
    if (!given && where.mayAppeal && (where.appeals ?? 0) < 2 && chance(where.appeals ? 0.6 : 0.35)) {
      exit.goes = mayEnd && chance(0.2) ? 'end' : 'on';
      exit.path = this.appeal(exit, where);
      return;
    }
    exit.goes =
      given ??
      oneOf(
        [5, () => 'on'],
        [mayEnd && 3, () => 'end'],
        [where.loop && 3, () => 'back'],
        [1.5, () => 'fail'],
        [!this.isYaml && !where.underRoute && 0.7, () => 'terminate'],
      );
    if (exit.goes === 'back') exit.loop = where.loop;
    // A loop back out of a fork cancels the other branches first, so its steps are the loop's `fix`.
    exit.path = exit.goes === 'back' ? sequence() : this.aftermath(exit, where);
  }

  /** Steps that lift no refusal. */
  aftermath(exit, where) {
    const { chance, oneOf } = this.random;
    const call = () => (chance(0.6) ? this.write(where) : this.read());
    const step = () => oneOf([5, call], [1, () => this.chore()], [1, () => this.own()]);
    // A decision between two calls is not an appeal: the route does not name it, and it is not an escalation.
    const mayHoldDecision = where.mayAppeal && chance(0.2);
    if (mayHoldDecision)
      return sequence(call(), this.plainDecision({ onlyRefused: where.onlyRefused }), call());
    const isShown = exit.on !== 'refusal' || exit.goes === 'on';
    return sequence((chance(0.5) || (isShown && chance(0.5))) && step(), chance(0.2) && step());
  }

  /** An appeal, and the steps after it, which run with the refusal lifted. */
  appeal(exit, where, allowingSelf = 0.2) {
    const { chance } = this.random;
    const appeal = chance(allowingSelf)
      ? this.plainDecision({ by: { role: 'finance' }, allowSelf: true })
      : this.plainDecision();
    const isDeclared = exit.via === 'switch' || chance(0.3);
    Object.assign(appeal, { appealOf: exit, onlyRefused: true, overrules: isDeclared });
    const loop = where.inBranch ? undefined : where.loop;
    if (chance(0.5) || (!this.isYaml && !isDeclared))
      this.routed(appeal, { ...where, loop, appeals: (where.appeals ?? 0) + 1 });
    const before = (isDeclared || !this.isYaml) && chance(0.4) && this.write(where);
    return sequence(before, appeal, chance(0.4) && this.write({ onlyRefused: false }));
  }
}
