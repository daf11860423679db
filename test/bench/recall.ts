// Asks the corpus's questions through search_knowledge_base, and counts the answers among the first five.
import { DOCUMENTS, QUESTIONS } from './corpus.js';
import { mean, percentile, timed } from './figures.js';
import { progress, put, withServer } from './server.js';

const MODES = ['semantic', 'keyword', 'hybrid'];
const headings = Object.values(DOCUMENTS).flatMap(Object.keys);
for (const answer of Object.values(QUESTIONS).flatMap(Object.values)) {
  if (headings.filter((heading) => heading === answer).length !== 1)
    throw new Error(`${answer} is not one passage.`);
}

async function ask(api, query, answer, mode, threshold) {
  const { result, ms } = await timed(() => api.must('search_knowledge_base', { query, mode, threshold }));
  if (result.mode !== mode) throw new Error(result.note);
  const shown = result.nearest ?? result.data;
  return {
    found: Number(shown.some((passage) => passage.heading === answer)),
    isBelow: 'nearest' in result,
    ms,
  };
}

await withServer(async (api) => {
  for (const [title, sections] of Object.entries(DOCUMENTS)) {
    const body = Object.entries(sections).map(([heading, text]) => `## ${heading}\n${text}`);
    await put(api, `${title}.md`, [`# ${title}`, ...body].join('\n\n'));
  }
  const { model, passages } = await progress(api);
  console.log(`recall@5 of ${model} on ${passages} passages`);
  const groups = { ...QUESTIONS, All: Object.assign({}, ...Object.values(QUESTIONS)) };
  const askAll = async (questions, ...how) => {
    const outcomes = [];
    for (const [query, answer] of Object.entries(questions))
      outcomes.push(await ask(api, query, answer, ...how));
    return outcomes;
  };
  const recall = (outcomes) => Number(mean(outcomes.map(({ found }) => found)).toFixed(2));
  const table = {};
  for (const [group, questions] of Object.entries(groups)) {
    table[group] = { questions: Object.keys(questions).length };
    for (const mode of MODES) table[group][mode] = recall(await askAll(questions, mode, -1));
  }
  console.table(table);
  const usual = await askAll(groups.All, 'semantic');
  const below = usual.filter(({ isBelow }) => isBelow).length;
  const median = percentile(
    usual.map(({ ms }) => ms),
    0.5,
  );
  console.log(
    `With the default threshold: ${recall(usual)} in data or nearest, and ${below} answered by nearest.`,
  );
  console.log(`A semantic search takes a median of ${Math.round(median)} ms.`);
});
