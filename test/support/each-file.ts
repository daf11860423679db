import { afterAll, beforeEach } from 'vitest';
import { cleanUpFromHere } from './cleanups.js';

afterAll(cleanUpFromHere());
// A server holds up to 12 connections, and the files that run together share one PostgreSQL.
beforeEach(cleanUpFromHere);
