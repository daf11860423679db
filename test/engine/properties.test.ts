import { expect, test } from 'vitest';
import { bpmn, graphOf } from '../support/model.js';
import { Run } from '../support/run.js';
import { randomness, randomProcess, VARIABLES } from './random-graph.js';

const SEQUENCES = Number(process.env.SEQUENCES ?? 1000);
const SEQUENCES_PER_GRAPH = 5;
const FIRST_SEED = Number(process.env.SEED ?? 1);
/** The errors that a random command may rightly get. */
const EXPECTED = ['already_handled', 'invalid_arguments'];

const openVisits = (run) => run.state.visits.filter((visit) => visit.status === 'open');
const waitsOf = (run) => openVisits(run).flatMap((visit) => visit.waits ?? []);
const as = (task) => ({ task: task.number, actor: { userId: task.users[0] ?? 'agent', actsAsOthers: true } });

/** The job results that could arrive next, judging only by the effects that the engine has emitted. */
function jobResultsOf(run, withBoundaries) {
  const awaited = openVisits(run).flatMap((visit) => [visit, ...(visit.waits ?? [])]);
  const usable = awaited
    .filter(({ node }) => withBoundaries || !/^(late|tick)/.test(node))
    .map(({ ticket }) => ticket);
  const pending = run.effects.filter(({ ticket }) => usable.includes(ticket));
  return pending.map(({ type, ticket }) => ({ type: type === 'call' ? 'result' : 'timer', ticket }));
}

function randomCommand(run, { pick }) {
  const task = pick([...run.tasks.values()]);
  const vote = pick(run.done.slice(-4));
  const onTask =
    task &&
    [
      ...Array(9).fill({ type: 'complete', decision: 'agreed' }),
      { type: 'complete', decision: 'refused' },
      { type: 'send_back' },
      { type: 'send_back', target: pick(run.done)?.activityId },
      pick([
        { type: 'reject' },
        { type: 'delegate', to: pick(['p', 'q', 'x']) },
        { type: 'add_signer', signer: pick(['p', 'q', 'y']) },
      ]),
    ].map((command) => ({ ...command, ...as(task) }));
  const withdrawal = vote && { type: 'withdraw', task: vote.task, actor: { userId: vote.userId } };
  const note = waitsOf(run).some((wait) => wait.message) && { type: 'message', name: 'm', userId: 'sam' };
  const jobResult = pick(jobResultsOf(run, true));
  return pick([onTask, withdrawal, withdrawal, note, jobResult, jobResult].flat().filter(Boolean));
}

function violation(run, tolerant) {
  const { visits, outcome } = run.state;
  if (run.status === 'incident') return `it has the incident: ${run.incident}`;
  if (!outcome && run.tasks.size + jobResultsOf(run, false).length === 0) return 'it is stuck';
  if (outcome && run.tasks.size > 0) return 'a task outlived the run';

  const places = openVisits(run).map(({ node, scope, index }) => `${node}[${index}] in ${scope}`);
  if (new Set(places).size < places.length) return `a step is open twice: ${places}`;
  const signers = openVisits(run)
    .flatMap((visit) => visit.signing?.signers ?? [])
    .filter((signer) => signer.task && !signer.vote);
  if (String(signers.map((signer) => signer.task).sort()) !== String([...run.tasks.keys()].sort()))
    return 'events lost a task';

  // Follow each refusal along the path taken: the first thing that it may start is a step made for refusals.
  const refuses = (visit) => visit.signing?.signers.some((signer) => signer.vote?.decision === 'refused');
  const tainted = new Set();
  for (const visit of visits) {
    const follows = visit.causes.some((cause) => tainted.has(cause));
    const isWork =
      /^(task|vote|call|pause|box|race)/.test(visit.node) &&
      !visit.exits &&
      (visit.signing || visit.ticket || visit.waits);
    if (follows && isWork) return `${visit.node} followed a refusal`;
    const passesOn = follows && !/^(fix|signoff)/.test(visit.node);
    if (passesOn || (visit.status === 'done' && refuses(visit) && !tolerant.has(visit.node)))
      tainted.add(visit.id);
    if (passesOn && visit.scope === 0 && visit.node.startsWith('end') && outcome?.status === 'success')
      return 'a refusal ended in success';
  }
  return undefined;
}

function play(run, tolerant, random, log) {
  run.apply({ type: 'start', variables: VARIABLES });
  const check = () => {
    const found = violation(run, tolerant);
    if (found) throw new Error(found);
  };
  for (let turn = random.pick([5, 15, 30, 60]); turn > 0 && !run.state.outcome; turn--) {
    const command = randomCommand(run, random);
    log.push(JSON.stringify({ step: run.tasks.get(command.task)?.activityId, ...command }));
    try {
      run.apply(command);
    } catch (error) {
      const mayFail = command.type !== 'complete' || !run.tasks.get(command.task).decides;
      if (!EXPECTED.includes(error.code) || !mayFail) throw error;
    }
    check();
  }
  for (let turn = 0; !run.state.outcome; turn++) {
    if (turn > 2000) throw new Error('agreeing to everything does not end it');
    const [task] = run.tasks.values();
    run.apply(task ? { type: 'complete', decision: 'agreed', ...as(task) } : jobResultsOf(run, false)[0]);
    check();
  }
  return run.status;
}

test(
  'random commands on random graphs leave no run stuck, no step open twice and no refusal lost',
  async () => {
    const outcomes = {};
    for (let seed = FIRST_SEED; seed < FIRST_SEED + SEQUENCES / SEQUENCES_PER_GRAPH; seed++) {
      const random = randomness(seed);
      const { paths, nodes, bind, tolerant } = randomProcess(random);
      const graph = await graphOf(bpmn(paths, nodes), bind);
      for (let sequence = 0; sequence < SEQUENCES_PER_GRAPH; sequence++) {
        const log = [];
        const run = new Run(graph);
        if (sequence > 0) delete run.twin;
        try {
          const status = play(run, tolerant, random, log);
          outcomes[status] = (outcomes[status] ?? 0) + 1;
        } catch (error) {
          const flows = graph.flows.map(({ from, to }) => `${from}>${to}`).join(' ');
          throw new Error(`SEED=${seed}: ${error.message}\n${flows}\n${log.join('\n')}`, { cause: error });
        }
      }
    }
    expect(Object.keys(outcomes).sort()).toEqual(['refused', 'success']);
    expect(outcomes.success).toBeGreaterThan(SEQUENCES / 3);
  },
  60_000 + SEQUENCES * 100,
);
