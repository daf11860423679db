import type { Place } from '../base/problems.js';
import type { Values } from '../base/values.js';
import type { Fields } from '../schema/fields.js';
import type { Agent } from '../steps/agent.js';
import type { By } from '../steps/assignment.js';
import type { Diagram } from './diagram.js';
import type { Element } from './element.js';

/** `x.bind.yaml`: completes or overrides the diagram, by element id. */
export interface Bind {
  parameters?: Fields;
  assign?: Record<string, By & { quorum?: number | 'all'; sequential?: boolean; allowSelf?: boolean }>;
  tasks?: Record<string, { title?: string; details?: string; fields?: Fields; due?: string }>;
  refused?: Record<string, string>;
  conditions?: Record<string, string | boolean>;
  steps?: Record<string, BoundStep>;
}

export interface BoundStep {
  call?: string;
  agent?: Agent;
  with?: Values;
  retry?: number;
  set?: Values;
  output?: Values;
}

/** What the readers of one file share. */
export interface Reading {
  diagram: Diagram;
  definitions: Element;
  bind: Bind;
  /** The top of the bind file. */
  place: Place;
}

export function processCodeOf(process: Element): string {
  return process.attribute('slickflow', 'code') ?? process.id;
}
