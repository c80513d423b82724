import type { Tool } from './tool.ts';

export const think: Tool = {
  name: 'think',
  description:
    'Gives you room to reason before you act, such as to weigh several fixes or to work out why a test fails. ' +
    'It changes nothing and finds nothing out.',
  input: { type: 'object', properties: { thought: { type: 'string' } }, required: ['thought'] },
  readOnly: true,
  run: async () => 'Noted.',
};
