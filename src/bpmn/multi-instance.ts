import { quote } from '../base/wording.js';
import type { Each, Items } from '../engine/model/graph.js';
import type { Countersign, Quorum } from '../engine/model/task.js';
import type { Expression, Source } from '../expressions/expression.js';
import type { Diagram } from './diagram.js';
import type { Element } from './element.js';
import { attributeValue, condition, required, variable } from './expressions.js';

function loopOf(activity: Element): Element | undefined {
  const loop = activity.child('loopCharacteristics');
  return loop?.kind === 'multiInstanceLoopCharacteristics' ? loop : undefined;
}

function itemsOf(activity: Element, loop: Element, diagram: Diagram): Items | undefined {
  const zeebe = loop.extension('zeebe', 'loopCharacteristics');
  const data = loop.child('loopDataInputRef')?.name ?? loop.reference('loopDataInputRef');
  const collection = zeebe?.text('inputCollection') ?? loop.attribute('camunda', 'collection') ?? data;
  const text = collection ?? loop.child('loopCardinality')?.body;
  const read = (written: string): Expression =>
    /^(=|\d+$)|[$#]\{/.test(written) ? attributeValue(written) : variable(written);
  const source = text && required(diagram, activity, 'a collection or cardinality', text, read);
  const as =
    zeebe?.text('inputElement') ??
    loop.attribute('camunda', 'elementVariable') ??
    loop.child('inputDataItem')?.name;
  return source ? { source, as: as || undefined, counted: !collection || undefined } : undefined;
}

function completionOf(activity: Element, loop: Element, diagram: Diagram): Source | undefined {
  const element = loop.child('completionCondition');
  const read = (text: string): Source => condition(text, element?.text('language'), diagram);
  return element?.body
    ? required(diagram, activity, 'a completion condition', element.body, read)
    : undefined;
}

/** How an activity that is not a human task repeats. */
export function eachOf(activity: Element, diagram: Diagram): Each | undefined {
  const loop = loopOf(activity);
  if (!loop) return undefined;
  const items = itemsOf(activity, loop, diagram);
  if (!items) {
    diagram.warn(activity, 'is multi-instance but names no collection or cardinality, so it runs once.');
    return undefined;
  }
  const zeebe = loop.extension('zeebe', 'loopCharacteristics');
  const [into, element] = [zeebe?.text('outputCollection'), zeebe?.text('outputElement')];
  const value = element && required(diagram, activity, 'an output element', element, attributeValue);
  const collect = into && value ? { into, value } : undefined;
  return {
    items,
    sequential: loop.flag('isSequential'),
    until: completionOf(activity, loop, diagram),
    collect,
  };
}

export function countersignOf(task: Element, diagram: Diagram): Countersign | undefined {
  const loop = loopOf(task);
  const detail = task.extension('slickflow', 'multiSignDetail');
  if (!loop && !detail) return undefined;
  const completion = loop && completionOf(task, loop, diagram);
  const mergeType = detail?.text('mergeType');
  return {
    sequential: mergeType ? /^sequence$/i.test(mergeType) : !!loop?.flag('isSequential'),
    quorum: completion ? { kind: 'condition', condition: completion } : thresholdOf(task, detail, diagram),
    items: loop && itemsOf(task, loop, diagram),
  };
}

function thresholdOf(task: Element, detail: Element | undefined, diagram: Diagram): Quorum {
  const text = detail?.text('completeOrder');
  if (!text) return { kind: 'all' };
  const threshold = Number(text);
  const isShare = /^percentage$/i.test(detail?.text('compareType') ?? '');
  if (isShare && threshold > 0 && threshold <= 1) return { kind: 'share', share: threshold };
  if (!isShare && Number.isInteger(threshold) && threshold > 0) return { kind: 'count', count: threshold };
  const expected = isShare ? 'a share above 0 and at most 1' : 'a whole number above 0';
  diagram.error(task, `has the completeOrder ${quote(text)}, which must be ${expected}.`);
  return { kind: 'all' };
}
