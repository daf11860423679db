import { expect, test } from 'vitest';
import { parseExactly } from '../../src/console/forms/form-data.js';
import { readControls } from '../../src/console/forms/read-controls.js';

function formOf(boxes) {
  const form = new FormData();
  for (const [name, value] of Object.entries(boxes)) form.append(`values.${name}`, value);
  return form;
}

/** What is sent for the field `x`, whose controls held `shown` and then `typed`. */
const sent = (field, { shown = {}, typed = shown, held, isRefusal }) =>
  readControls(
    { form: formOf(typed), first: formOf(shown), variables: held && { x: held.x }, isRefusal },
    { x: field },
  ).then(
    ({ x }) => x,
    (error) => error.problem.problems[0].message,
  );

const [text, number, flag] = [{ type: 'string' }, { type: 'number' }, { type: 'boolean' }];
const colours = { type: 'string', multiple: true, options: ['red'], required: true };
const place = { type: 'object', required: true, fields: { city: text, floor: number } };
const cleared = (x) => ({ shown: { x }, typed: { x: ' ' }, held: { x } });

test.each([
  ['an untouched value', number, { shown: { x: 5 }, held: { x: 7 } }, undefined],
  ['an untouched default', { ...flag, default: false }, { shown: { x: false } }, undefined],
  [
    'an untouched No, in a refusal',
    flag,
    { shown: { x: false }, held: { x: false }, isRefusal: true },
    undefined,
  ],
  ['a chosen No, in a refusal', flag, { typed: { x: false }, isRefusal: true }, false],
  ['no tick', colours, {}, []],
  ['no tick, in a refusal', colours, { isRefusal: true }, undefined],
  ['an untouched object, in a refusal', place, { isRefusal: true }, undefined],
  ['a cleared text', text, cleared('old'), ''],
  ['a cleared list', { ...text, multiple: true }, cleared(['old']), []],
  ['a cleared number', number, cleared(5), 'cannot be emptied. Give a new value, or put back 5.'],
  [
    'an object with one member changed',
    place,
    {
      shown: { 'x.city': 'Oslo', 'x.floor': 1 },
      typed: { 'x.city': 'Bern', 'x.floor': 1 },
      held: { x: { city: 'Oslo', floor: 2 } },
    },
    { city: 'Bern', floor: 2 },
  ],
])('for %s, a form sends what the person meant', async (_, field, given, expected) => {
  expect(await sent(field, given)).toEqual(expected);
});

test.each([
  ['{"id": 12345678901234567890, "n": 12}', { id: '12345678901234567890', n: 12 }],
  [
    '["a \\" 12345678901234567890", -0.12345678901234567]',
    ['a " 12345678901234567890', -0.12345678901234566],
  ],
  ['[1e999]', undefined],
  ['{', undefined],
])('typed JSON loses no digit of an id: %s', (json, expected) => {
  expect(parseExactly(json)).toEqual(expected);
});
