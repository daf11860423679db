import type { Place } from '../base/problems.js';
import type { Graph } from '../engine/model/graph.js';
import type { Callables } from '../engine/model/machine.js';
import { findingsOf } from '../engine/rules/deploy-checks.js';

/** Where a step is written. What is said there goes on from the step's name. */
export type PlaceOf = (id: string) => Pick<Place, 'error' | 'warn'> | undefined;

/** Holds compiled graphs against the rules of decisions. That has to wait until all that they call is compiled too. */
export class Review {
  private graphs: { graph: Graph; placeOf: PlaceOf }[] = [];

  add(graph: Graph, placeOf: PlaceOf): void {
    this.graphs.push({ graph, placeOf });
  }

  /** Reports nothing until it has found everything, so it can be called again if `callables` throws. */
  finish(callables: Callables): void {
    const found = this.graphs.map(({ graph, placeOf }) => ({
      placeOf,
      findings: findingsOf(callables, graph),
    }));
    this.graphs = [];
    for (const { placeOf, findings } of found)
      for (const { node, isError, message } of findings) placeOf(node)?.[isError ? 'error' : 'warn'](message);
  }
}
