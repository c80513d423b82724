// A thread cannot load TypeScript by itself, so this file starts it when the code runs from source, as in tests. In a
// build, the compiled parser-thread.ts takes its place.
import { register } from 'tsx/esm/api';

register();
export const { parse } = await import('./parser-thread.ts');
