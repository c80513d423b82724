import fc from 'fast-check';
import { expect, it } from 'vitest';
import { createMasker, findSecrets } from '../../src/models/secrets.ts';

it('finds secrets by the name of their variable, and passwords in URLs', () => {
  const secret = {
    LLM_API_KEY: 'sk-0123456789\n',
    GITHUB_TOKEN: 'ghp_0123456789',
    DATABASE_URL: 'postgres://me:s3cret-word@db/runs',
  };
  const harmless = {
    HOME: '/home/someone',
    KEYBOARD: 'layout-0123',
    OPENAI_API_KEY: 'ollama',
    DB_PASSWORD: 'password',
    MAX_TOKEN: '100000000',
  };
  expect(findSecrets({ ...secret, ...harmless })).toEqual(['sk-0123456789', 'ghp_0123456789', 's3cret-word']);
});

it('masks a secret that holds another as a whole', () => {
  expect(createMasker(['sk-012345', 'sk-0123456789'])('a sk-0123456789 b')).toBe('a [secret] b');
});

it('leaves JSON valid, and without the secret, whatever is around it', () => {
  const awkward = fc.string({
    unit: fc.constantFrom('"', '\\', '\n', '\u0001', 'n', 'u', '0', '1', 'é'),
    maxLength: 4,
  });
  const property = fc.property(awkward, awkward, awkward, awkward, (before, head, tail, after) => {
    const secret = `${head}key-2345${tail}`;
    const { text } = JSON.parse(createMasker([secret])(JSON.stringify({ text: before + secret + after })));
    expect(text).toContain('[secret]');
    expect(text).not.toContain('key-2345');
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
