import { SignoffError } from '../../src/base/errors.js';
import { DEFAULT_LIMITS } from '../../src/base/limits.js';
import { People } from '../../src/base/people.js';
import { childResultOf } from '../../src/engine/nodes/child.js';
import { awaits, statusOf, variablesOf } from '../../src/engine/state.js';
import { initialState, step } from '../../src/engine/step.js';
import { isRead } from './conventions.js';
import { Oracle } from './oracle.js';
import { STAFF, STARTER } from './staff.js';

const NOW = Date.UTC(2026, 0, 1);
const EVERYONE = new People(STAFF);

/** What the server does around the engine: it keeps runs, starts their children, and turns effects into jobs. */
export class Server {
  runs = [];
  /** `{ run, effect }` or `{ run, command }`, which may be done in any order. */
  jobs = [];
  log = [];
  staff = STAFF;

  /** With `storesJson`, each state is stored as the database would, and `step` is checked to leave it as it was. */
  constructor(models, storesJson) {
    Object.assign(this, { models, storesJson });
    const childOf = (id, ticket) => this.childOf(this.runs[id - 1], ticket)?.state;
    const calleeOf = (node) =>
      models.find((model) => model.blocks.has(node.id)).blocks.get(node.id).model.graph;
    this.context = {
      now: NOW,
      timeZone: 'UTC',
      people: EVERYONE,
      limits: DEFAULT_LIMITS,
      isRead,
      calleeOf,
      childOf,
    };
  }

  get unfinished() {
    return this.runs.filter(({ oracle }) => !oracle.hasEnded);
  }

  childOf(parent, ticket) {
    return this.runs.find((run) => run.parent === parent && run.ticket === ticket);
  }

  /** Returns the error, if the engine turned the start down. */
  start(model, command, parent, ticket) {
    const id = this.runs.length + 1;
    const depth = parent ? parent.depth + 1 : 0;
    const facts = { processInstanceId: id, runId: `run${id}`, processCode: model.code, appInstanceId: 'app' };
    const fact = parent && [...parent.oracle.awaited].find((awaited) => awaited.ticket === ticket);
    const oracle = new Oracle(model, parent && { oracle: parent.oracle, fact });
    const run = { id, model, oracle, parent, ticket, depth };
    run.state = initialState({ ...facts, startedBy: STARTER, depth });
    this.runs.push(run);
    const error = this.apply(run, { type: 'start', ...command });
    if (error) this.runs.pop();
    else if (fact) fact.child = oracle;
    return error;
  }

  /** Returns the error, if the engine turned the command down. */
  apply(run, command) {
    const entry = { run: run.id, at: run.oracle.known.get(command.task)?.task.activityId, command };
    this.log.push(entry);
    const stored = this.storesJson && JSON.stringify(run.state);
    const stepped = this.attempt(run, command);
    if (stored && stored !== JSON.stringify(run.state))
      throw new Error('step has changed the state that it was given');
    if (stepped instanceof SignoffError) {
      entry.error = stepped;
      return stepped;
    }
    const { state, events, effects } = stepped;
    Object.assign(entry, {
      events,
      effects,
      status: statusOf(state),
      wasIncident: run.oracle.status === 'incident',
    });
    run.state = stored ? JSON.parse(JSON.stringify(state)) : state;
    const seen = { events, effects, status: entry.status, variables: variablesOf(state) };
    run.oracle.observe(command, { ...seen, now: NOW, staff: this.staff });
    for (const effect of effects) if (!(effect.at > NOW + 10 ** 9)) this.jobs.push({ run, effect });
    if (run.parent && events.some(({ type }) => type === 'run.ended'))
      this.jobs.push({
        run: run.parent,
        command: { type: 'child_ended', ticket: run.ticket, child: childResultOf(run.state) },
      });
    return undefined;
  }

  attempt({ model, state }, command) {
    try {
      return step(model.graph, state, command, this.context);
    } catch (error) {
      if (error instanceof SignoffError) return error;
      throw error;
    }
  }

  /** `answer` is the signal for a call, less its ticket. */
  perform(job, answer) {
    this.jobs.splice(this.jobs.indexOf(job), 1);
    const { run, effect, command } = job;
    if (command) return this.apply(run, command);
    const { type, ticket } = effect;
    if (type === 'start_child') return this.startChild(run, effect);
    if (type !== 'cancel_child') return this.apply(run, { ...(type === 'call' ? answer : { type }), ticket });
    const child = this.childOf(run, ticket);
    return child && !child.oracle.hasEnded ? this.apply(child, { type: 'cancel' }) : undefined;
  }

  startChild(parent, { ticket, processCode, variables, agreed, kept }) {
    if (!awaits(parent.state, ticket)) return undefined;
    const model = this.models.find(({ code }) => code === processCode);
    const error = this.start(model, { variables, agreed, kept }, parent, ticket);
    const failure = error && {
      type: 'failure',
      ticket,
      code: error.code,
      message: error.message,
      uncatchable: true,
    };
    if (error && error.code !== 'self_approval') throw error;
    return failure && this.apply(parent, failure);
  }

  /** Makes the named people inactive, and all others as they were at the start. */
  setAway(ids) {
    this.log.push({ away: ids });
    this.staff = STAFF.map((person) => (ids.includes(person.id) ? { ...person, active: false } : person));
    this.context.people = new People(this.staff);
    for (const run of this.unfinished) {
      const error = this.apply(run, { type: 'restaff' });
      if (error) throw error;
    }
  }
}
