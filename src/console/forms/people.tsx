import { useQuery } from '@tanstack/react-query';
import { type ReactElement, useId } from 'react';
import { answer, listUsers, type User } from '../api.js';
import { useMe } from '../session.js';
import { Field, type Labelling } from './field.js';

/** The first 500 active people. Only an administrator may list them. */
export function usePeople(): User[] {
  const { data } = useQuery({
    queryKey: ['people'],
    queryFn: () => answer(listUsers({ query: { limit: 500 } })),
    enabled: useMe().can('admin'),
    staleTime: 60_000,
  });
  return data?.data.filter(({ active }) => active) ?? [];
}

export function PersonField(labelling: Labelling): ReactElement {
  const id = useId();
  return (
    <>
      <Field hint="Their user id." list={id} autoCapitalize="none" {...labelling} />
      <datalist id={id}>
        {usePeople().map((person) => (
          <option key={person.id} value={person.id} label={person.name} />
        ))}
      </datalist>
    </>
  );
}
