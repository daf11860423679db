import { setFlagsFromString } from 'node:v8';
import { afterAll, beforeEach } from 'vitest';
import { cleanUpFromHere } from './cleanups.js';

// As the command does, so that an embedded database starts in half the time.
setFlagsFromString('--liftoff-only');

afterAll(cleanUpFromHere());
// A server holds up to 12 connections, and the files that run together share one PostgreSQL.
beforeEach(cleanUpFromHere);
