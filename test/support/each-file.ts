import { afterAll } from 'vitest';
import { cleanAll } from './cleanups.js';

afterAll(cleanAll);
