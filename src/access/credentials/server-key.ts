import { timingSafeEqual } from 'node:crypto';
import { digest } from '../../base/values.js';
import { bearerTokenOf, type CredentialKind, presentedKey } from './credential-kind.js';

/** The administrator key, or the local key of the commands on the server's machine. */
export const serverKey: CredentialKind = {
  acceptedOn: ['anyKey', 'bearer'],
  claim(request, { adminKey, localKey }) {
    const secret = presentedKey(request);
    const isMatch =
      isSameKey(secret, adminKey) ||
      isSameKey(secret, localKey) ||
      isSameKey(bearerTokenOf(request), localKey);
    return isMatch ? { key: { id: 'admin' } } : undefined;
  },
};

/** Compares in constant time. A missing key matches nothing. */
export function isSameKey(one: string | undefined, other: string | undefined): boolean {
  return !!one && !!other && timingSafeEqual(Buffer.from(digest(one)), Buffer.from(digest(other)));
}
