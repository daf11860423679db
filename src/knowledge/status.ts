import { onlyRow, type Sql } from '../db/database.js';
import type { KnowledgeBase } from './knowledge-base.js';
import { coverage } from './vectors.js';

const MOST_PROBLEMS = 1000;

interface Counts {
  documents: number;
  documentsToRead: number;
  passages: number;
}

export interface Status extends Counts {
  state: 'ready' | 'indexing' | 'delayed';
  passagesToEmbed: number;
  model?: string;
  note?: string;
  problems: { source: string; problem: string }[];
}

export async function statusOf(sql: Sql, knowledge: KnowledgeBase): Promise<Status> {
  const { embedder } = knowledge;
  const counts = onlyRow(
    await sql.query<Counts>(
      `select count(*) filter (where problem is null) as documents, count(bytes) as "documentsToRead",
         (select count(*) from signoff.passages) as passages
       from signoff.documents`,
    ),
  );
  const passagesToEmbed = embedder ? (await coverage(sql, embedder.key)).waiting : 0;
  const problems = await sql.query<Status['problems'][number]>(
    `select source, problem from signoff.documents where problem is not null
     union all
     select source, warning from signoff.documents where warning is not null
     union all
     select source, 'The provider refused ' || count(*) || ' of its passages, which only keywords will find.'
     from signoff.passages p join signoff.documents d on d.id = p.document_id
     where p.embedding is null and p.model = $1 group by source
     order by source limit ${MOST_PROBLEMS}`,
    [embedder?.key ?? ''],
  );
  const delayCause = passagesToEmbed > 0 ? knowledge.delayCause : undefined;
  const isBusy = counts.documentsToRead + passagesToEmbed > 0;
  return {
    state: delayCause ? 'delayed' : isBusy ? 'indexing' : 'ready',
    ...counts,
    passagesToEmbed,
    model: embedder?.model,
    note: delayCause && `Embedding waits, because ${delayCause}.`,
    problems,
  };
}
