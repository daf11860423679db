export { type Client, createClient } from '../../generated/client/client/index.js';
export * from '../../generated/client/index.js';
