import { useQuery } from '@tanstack/react-query';
import { createContext, type ReactElement, type ReactNode, useContext, useEffect, useState } from 'react';
import {
  actAs,
  actingAs,
  answer,
  CALLER,
  type GetCallerResponse,
  loadCaller,
  type Permission,
  signIn,
  signOut,
} from './api.js';
import { ApiError } from './api-error.js';
import { textOf } from './forms/entries.js';
import { Field } from './forms/field.js';
import { Form, Submit } from './forms/form.js';
import { Loaded } from './ui/loaded.js';
import { TimeZone } from './ui/words.js';

export interface Me extends GetCallerResponse {
  can(...anyOf: Permission[]): boolean;
  /** In development mode, the user whom this tab acted as until they were deleted or made inactive. */
  droppedUser?: string;
}

const MeContext = createContext<Me | undefined>(undefined);

export function useMe(): Me {
  const me = useContext(MeContext);
  if (!me) throw new Error('A page was shown to nobody.');
  return me;
}

/** Asks for a key where one is needed. If a sign-in ends, the page is kept out of sight, with all that was typed. */
export function SignedIn({ children }: { children: ReactNode }): ReactElement {
  const caller = useQuery({
    queryKey: CALLER,
    queryFn: loadCaller,
    // With no data, a refetch clears the error, and so would take away the form for the key.
    refetchOnWindowFocus: ({ state }) => state.data !== undefined,
  });
  const { data, error } = caller;
  const isOut = error instanceof ApiError && error.status === 401;
  const isForbidden = error instanceof ApiError && error.status === 403;
  const [droppedUser, setDroppedUser] = useState<string>();
  useEffect(() => {
    const chosen = actingAs();
    if (!chosen) return;
    setDroppedUser(isForbidden ? chosen : undefined);
    // The choice of a user must outlast neither development mode nor that user.
    if (isOut || isForbidden || data?.development === false) void actAs('');
  }, [isOut, isForbidden, data]);
  const me = data && {
    ...data,
    droppedUser,
    can: (...anyOf: Permission[]) => anyOf.some((one) => data.permissions.includes(one)),
  };
  return (
    <>
      {isOut && <SignInForm />}
      <div hidden={isOut}>
        {me ? (
          <MeContext value={me}>
            <TimeZone value={me.timeZone}>{children}</TimeZone>
          </MeContext>
        ) : (
          !isOut && <Loaded query={caller}>{() => null}</Loaded>
        )}
      </div>
    </>
  );
}

function SignInForm(): ReactElement {
  const submit = async (form: FormData): Promise<void> => {
    const key = textOf(form, 'key') ?? '';
    if (!/^[ -~]+$/.test(key)) throw new ApiError(400, { detail: 'That is not a key. Paste it again.' });
    await answer(signIn({ headers: { Authorization: `Bearer ${key}` } }));
  };
  return (
    <section className="alone card" aria-labelledby="sign-in">
      <h1 id="sign-in" className="brand">
        Sign in to Signoff
      </h1>
      <Form action={submit} blame="key">
        <Field
          name="key"
          label="Key"
          type="password"
          autoComplete="current-password"
          required
          hint="Your administrator makes one for you."
        />
        <Submit>Sign in</Submit>
      </Form>
    </section>
  );
}

export async function leave(): Promise<void> {
  await answer(signOut());
  location.reload();
}
