import { LRUCache } from 'lru-cache';
import { onlyRow, type Sql } from '../db/database.js';
import { type FormatOneGraph, upgradeGraph } from '../engine/history/upgrade-graph.js';
import { GRAPH_FORMAT, type Graph } from '../engine/model/graph.js';

/** Returns the graph's id. */
export async function saveGraph(tx: Sql, graph: Graph): Promise<number> {
  const text = 'insert into signoff.graphs (graph) values ($1) returning id';
  return onlyRow(await tx.query<{ id: number }>(text, [JSON.stringify(graph)])).id;
}

/** The graphs of processes and entrypoints. A graph never changes, so a replica reads each once. */
export class Graphs {
  private readonly cache = new LRUCache<number, Graph>({ max: 500 });

  async of(sql: Sql, id: number): Promise<Graph> {
    const cached = this.cache.get(id);
    if (cached) return cached;
    const stored = onlyRow(
      await sql.query<{ graph: Graph | FormatOneGraph }>('select graph from signoff.graphs where id = $1', [
        id,
      ]),
    );
    const graph = upgradeGraph(stored.graph);
    if (graph.format !== GRAPH_FORMAT) throw new Error(`Graph ${id} is of format ${graph.format}.`);
    this.cache.set(id, graph);
    return graph;
  }
}
