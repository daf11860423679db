import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** Vitest begins with the largest files. These are small and slow, and would leave a core idle at the end. */
const SLOW =
  /(cluster|local|pages|generator|corpus|conformance|tutorial|demo|folder-lock|full-disk|commands)\.test/;

class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isSlow = ({ moduleId }: TestSpecification): number => Number(SLOW.test(moduleId));
    return (await super.sort(files)).sort((a, b) => isSlow(b) - isSlow(a));
  }
}

/** The PDF reader replaces built-in functions with slow ones of its own. The server keeps it in another process too. */
const ALONE = ['test/knowledge/formats.test.ts'];

export default defineConfig(({ mode }) => ({
  test: {
    sequence: { sequencer: SlowFirst },
    globalSetup: 'test/support/global-setup.ts',
    projects: [
      // Loading the server anew for each file would take longer than most files' tests.
      {
        name: 'shared',
        include: [mode === 'full' ? 'test/**/*.{test,long}.ts' : 'test/**/*.test.ts'],
        exclude: [...ALONE, '**/node_modules/**'],
        isolate: false,
      },
      { name: 'alone', include: ALONE },
    ].map((project) => ({
      test: {
        ...project,
        env: { TEST_SIZE: mode },
        setupFiles: 'test/support/each-file.ts',
        testTimeout: 180_000,
        hookTimeout: 180_000,
        // Many tests wait for a timer, so more than one for each core.
        maxWorkers: 3,
        expect: { poll: { timeout: 60_000, interval: 50 } },
      },
    })),
  },
}));
