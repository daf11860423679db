import { useQuery } from '@tanstack/react-query';
import { type ReactElement, useId } from 'react';
import { dataOf, listUsers, type User } from '../api.js';
import { useMe } from '../sign-in.js';
import { Field, type LabelProps } from './inputs.js';

/** The first 500 active people. Only an administrator may list them. */
export function usePeople(): User[] {
  const { data } = useQuery({
    queryKey: ['people'],
    queryFn: () => dataOf(listUsers({ query: { limit: 500 } })),
    enabled: useMe().can('admin'),
    staleTime: 60_000,
  });
  return data?.data.filter(({ active }) => active) ?? [];
}

export function PersonField(labelProps: LabelProps): ReactElement {
  const id = useId();
  return (
    <>
      <Field hint="Their user id." list={id} autoCapitalize="none" {...labelProps} />
      <datalist id={id}>
        {usePeople().map((person) => (
          <option key={person.id} value={person.id} label={person.name} />
        ))}
      </datalist>
    </>
  );
}
