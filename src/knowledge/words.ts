const IDEOGRAPHS = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]{2,}/gu;

/** Made on first use, since it loads ICU's rules. */
let segmenter: Intl.Segmenter | undefined;

/**
 * Text as PostgreSQL should see it for keyword search. It would keep a run of Chinese or Japanese as one
 * word, so such runs are segmented. Their character pairs are added, because a short query is often
 * segmented differently from the same words inside a sentence.
 */
export function wordsOf(text: string): string {
  segmenter ??= new Intl.Segmenter('und', { granularity: 'word' });
  const plain = text.normalize('NFKC').toLowerCase();
  const words = [...segmenter.segment(plain)].filter((part) => part.isWordLike).map((part) => part.segment);
  const pairs = [...plain.matchAll(IDEOGRAPHS)].flatMap(([run]) => {
    const characters = [...run];
    return characters.slice(1).map((character, index) => `${characters[index]}${character}`);
  });
  return [...words, ...pairs].join(' ');
}
