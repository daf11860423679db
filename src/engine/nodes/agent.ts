import { messageOf, overLimit } from '../../base/errors.js';
import { isValues, type Values } from '../../base/values.js';
import { cut, quote } from '../../base/wording.js';
import { asText, evaluate } from '../../expressions/expression.js';
import { coerceValues } from '../../schema/coerce.js';
import { cachedFieldsSchema, type Fields } from '../../schema/fields.js';
import { assertStorable, assertValid } from '../../schema/validate.js';
import { failVisit } from '../flow/failures.js';
import {
  type Conversation,
  isListed,
  type ModelReply,
  objectIn,
  type SoundCall,
} from '../model/conversation.js';
import { type AgentNode, confirmationOf } from '../model/graph.js';
import type { Machine } from '../model/machine.js';
import { type Failure, inputOf, type Visit } from '../model/state.js';
import type { Token } from '../model/token.js';
import { afterWrite } from '../rules/refusals/refusals.js';
import { markComingBack } from '../rules/writes/coming-back.js';
import { awaitCall, callEffect } from './call.js';

/** Of a tool's result, as the model reads it. */
const LONGEST_RESULT = 32_000;

interface Heard {
  result?: unknown;
  failure?: Failure;
}

/** Does the one next thing: a call that the model asked for, its approval, or another round. */
export function openAgent(machine: Machine, visit: Visit, node: AgentNode): void {
  if (!visit.conversation) markComingBack(machine, [visit]);
  visit.conversation ??= begin(machine, visit, node);
  const { conversation } = visit;
  const call = nextCall(conversation, node);
  if (!call) think(machine, visit, node, conversation);
  else if (isListed(node.confirm, call.operation) && !call.isApproved) askApproval(machine, visit, call);
  else makeCall(machine, visit, call);
}

/** The result or failure of what `openAgent` began. */
export function resumeAgent(
  machine: Machine,
  visit: Visit,
  node: AgentNode,
  { result, failure }: Heard,
): void {
  const { conversation } = visit;
  if (!conversation) return;
  delete visit.ticket;
  delete visit.calling;
  if (conversation.calls.length > 0) {
    const [made] = conversation.calls;
    const isWrite = made && 'operation' in made && !node.harmless && !machine.context.isRead(made.operation);
    if (isWrite && !failure) visit.token = afterWrite(machine, visit.token);
    answer(conversation, failure ? `Error: ${failure.message}` : JSON.stringify(result));
    machine.moves.push({ type: 'open', visit });
  } else if (failure) {
    giveUp(machine, visit, failure.code, failure.message);
  } else {
    endRound(machine, visit, node, conversation, Object(result));
  }
}

/** Answers the calls that cannot be made, up to the first that can. */
function nextCall(conversation: Conversation, { tools }: AgentNode): SoundCall | undefined {
  for (const call of [...conversation.calls]) {
    if ('operation' in call && isListed(tools, call.operation)) return call;
    answer(
      conversation,
      `Error: ${'fault' in call ? call.fault : `There is no tool ${quote(call.operation)}.`}`,
    );
  }
  return undefined;
}

function makeCall(machine: Machine, visit: Visit, { operation, input }: SoundCall): void {
  visit.reached = `called ${operation}`;
  machine.events.push({ type: 'run.agent_call', activityId: visit.node, operation });
  awaitCall(machine, visit);
  machine.effects.push(callEffect(machine, visit, operation, input, 0));
}

function think(
  machine: Machine,
  visit: Visit,
  { model, tools, confirm, retry }: AgentNode,
  { messages }: Conversation,
): void {
  const { variablesBytes } = machine.context.limits;
  if (Buffer.byteLength(JSON.stringify(messages)) > variablesBytes) {
    const { code, message } = overLimit('variablesBytes', variablesBytes, 'The size of its conversation');
    giveUp(machine, visit, code, message);
    return;
  }
  visit.reached ??= `asked ${model}`;
  machine.effects.push({
    type: 'think',
    ticket: awaitCall(machine, visit),
    request: { model, messages, tools, confirm },
    retry,
  });
}

function endRound(
  machine: Machine,
  visit: Visit,
  node: AgentNode,
  conversation: Conversation,
  reply: ModelReply,
): void {
  const result = takeReply(conversation, reply, node.returns, machine.context.limits.nesting);
  if (result) {
    delete visit.conversation;
    machine.finish(visit, visit.token, { result });
  } else if (conversation.rounds < node.maxRounds) {
    machine.moves.push({ type: 'open', visit });
  } else {
    // If an operator retries it, it has as many rounds again.
    conversation.rounds = 0;
    giveUp(
      machine,
      visit,
      'out_of_rounds',
      `The model gave no answer in ${node.maxRounds} rounds (maxRounds).`,
    );
  }
}

/** A refused call is not made, and the model is told. The run itself goes on. */
export function finishConfirmation(machine: Machine, confirmation: Visit, { unrouted }: Token): void {
  machine.close(confirmation, 'done');
  const visit = machine.visit(confirmation.scope);
  const [call] = visit.conversation?.calls ?? [];
  if (!visit.conversation || !call || 'fault' in call) return;
  const comment = confirmation.signing?.signers.map(({ vote }) => vote?.values?.comment).find(Boolean);
  if (!unrouted) call.isApproved = true;
  else
    answer(
      visit.conversation,
      `Error: a person refused this call, and it was not made.${comment ? ` They said: ${comment}` : ''}`,
    );
  if (!visit.incident) machine.moves.push({ type: 'open', visit });
}

function begin(machine: Machine, visit: Visit, { instructions, prompt, returns }: AgentNode): Conversation {
  const scope = machine.scopeAt(visit);
  const form =
    returns &&
    `When you are done, reply with only a JSON object that fits this schema: ${JSON.stringify(cachedFieldsSchema(returns), withoutOurs)}`;
  const system = [instructions && asText(evaluate(instructions, scope)), form].filter(Boolean).join('\n\n');
  const user = { role: 'user', content: asText(evaluate(prompt, scope)) };
  return { messages: system ? [{ role: 'system', content: system }, user] : [user], rounds: 0, calls: [] };
}

const withoutOurs = (key: string, value: unknown): unknown => (key === 'x-expected' ? undefined : value);

/** Returns the agent's result, if this reply is it. */
function takeReply(
  conversation: Conversation,
  reply: ModelReply,
  returns: Fields | undefined,
  nesting: number,
): Values | undefined {
  conversation.rounds++;
  conversation.messages.push(reply.message);
  conversation.calls = [...reply.calls];
  if (reply.calls.length > 0) return undefined;
  const text = reply.text.replace(/^.*<\/think>/s, '').trim();
  try {
    if (!text) throw new Error('It is empty.');
    return returns ? readResult(text, returns, nesting) : { text };
  } catch (error) {
    const cause = error instanceof SyntaxError ? 'It is not one JSON object.' : messageOf(error);
    conversation.messages.push({
      role: 'user',
      content: `That answer cannot be used. ${cause} Give it again.`,
    });
    return undefined;
  }
}

function readResult(text: string, returns: Fields, nesting: number): Values {
  const given = objectIn(text);
  assertStorable(given, nesting);
  const values = coerceValues(cachedFieldsSchema(returns), isValues(given) ? given : {});
  assertValid(cachedFieldsSchema(returns), values);
  return inputOf(returns, values);
}

function answer(conversation: Conversation, content: string): void {
  const id = conversation.calls.shift()?.id;
  const note =
    content.length > LONGEST_RESULT ? ` (Cut from ${content.length} characters. Ask for less.)` : '';
  conversation.messages.push({
    role: 'tool',
    tool_call_id: id,
    content: cut(content, LONGEST_RESULT) + note,
  });
}

function askApproval(machine: Machine, visit: Visit, { operation, input }: SoundCall): void {
  if ([...machine.open].some(({ scope }) => scope === visit.id)) return;
  const locals = { toolCall: { operation, arguments: JSON.stringify(input, null, 2) } };
  const task = machine.addVisit({
    node: confirmationOf(visit.node),
    scope: visit.id,
    causes: [visit.id],
    token: {},
    locals,
  });
  machine.moves.push({ type: 'open', visit: task });
}

function giveUp(machine: Machine, visit: Visit, code: string, cause: string): void {
  failVisit(machine, visit, { code, message: `${machine.label(visit.node)} failed: ${cause}` });
}
