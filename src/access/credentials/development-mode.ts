import type { CredentialKind } from './credential-kind.js';

/** With no administrator key set, a request needs no credential, and a placeholder key is ignored. */
export const developmentMode: CredentialKind = {
  acceptedOn: ['anyKey'],
  claim: (_, { adminKey }) => (adminKey ? undefined : { key: { id: 'development' } }),
};
