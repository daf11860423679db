import type { WriteKeys } from '../engine/rules/writes/record.js';
import type { RestOperation } from './openapi-operations.js';

export const KINDS = ['openapi', 'mcp', 'openai'] as const;

export interface OAuth2 {
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  scope?: string;
}

/** spec/config/connections.schema.yaml describes this. */
export interface ConnectionEntry
  extends WriteKeys,
    Partial<Record<(typeof KINDS)[number] | 'url' | 'model' | 'apiKey', string>> {
  headers: Record<string, string>;
  oauth2?: OAuth2;
  timeoutSeconds?: number;
  maxConcurrent?: number;
}

export interface Connection extends WriteKeys, Pick<ConnectionEntry, 'headers' | 'oauth2' | 'model'> {
  name: string;
  kind: (typeof KINDS)[number];
  /** Without one the connection is off. */
  url?: string;
  timeoutSeconds: number;
  maxConcurrent: number;
  /** Those of an OpenAPI document, by their whole name. */
  operations: Map<string, RestOperation>;
}
