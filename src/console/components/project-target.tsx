import { type ReactElement, useState } from 'react';
import type { GetProjectResponse } from '../api.js';
import { Select } from '../forms/inputs.js';

/** The chosen target, and the control that chooses it. */
export function useTarget({ online, releases }: GetProjectResponse): [string, ReactElement] {
  const [target, setTarget] = useState(online ? 'latest' : 'draft');
  const options = [
    ...(online ? [{ value: 'latest', label: `latest (now ${online})` }] : []),
    ...['draft', ...releases.map(({ version }) => version)].map((value) => ({ value, label: value })),
  ];
  const control = (
    <Select
      name="target"
      label="Target"
      options={options}
      value={target}
      onChange={(event) => setTarget(event.target.value)}
    />
  );
  return [target, control];
}
