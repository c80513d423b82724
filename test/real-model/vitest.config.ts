import { defineConfig } from 'vitest/config';

// These tests download a model from huggingface.co into the user's cache. docs/embedded-model.md says more.
export default defineConfig({
  test: {
    include: ['test/real-model/*.test.ts'],
    fileParallelism: false,
    // Nothing here is timed. These only end a test that hangs.
    testTimeout: 900_000,
    hookTimeout: 900_000,
  },
});
