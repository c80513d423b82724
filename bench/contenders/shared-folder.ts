// Usage: node shared-folder.js ITEMS FOLDER. Every item has the whole of FOLDER/docs as its sources.
import { join } from 'node:path';
import { run } from '../../dist/index.js';
import { type ScriptedCall, type ScriptedReply, scriptedModel } from '../../dist/testing.js';

const [count, folder = ''] = process.argv.slice(2);
const scope = Array.from({ length: Number(count) }, (_, i) => `Firm${i}`);

/** A worker quotes the first passage that it is shown. */
function respond({ brief, messages }: ScriptedCall): ScriptedReply {
  if (brief.boundaryId === 'root') return { returns: { paragraphs: [[{ cites: [], text: 'Done.' }]], unresolved: [] } };
  const [, passage, statement, value] = /<passage id="(\w+)".*\n(.* (\$.*)\.)/.exec(messages[0]?.text ?? '') ?? [];
  const claim = { question: 'revenue', passage, statement, value, unit: null, asOf: null };
  return { returns: { claims: [claim], unresolved: [], summary: 'Read.' } };
}

const { claims } = await run(
  {
    name: 'firms',
    task: 'Compare the firms.',
    scope,
    questions: { revenue: 'What was revenue?' },
    sources: 'docs',
    // Otherwise the smaller folder would be shown whole to every worker, and only the larger would be searched.
    readingTokens: 1000,
    baseDir: folder,
  },
  { model: scriptedModel(respond), home: join(folder, 'store'), env: {} },
);
const right = claims.filter(({ item, statement }) => statement.startsWith(`${item} `)).length;
if (right !== scope.length) throw new Error(`Only ${right} of ${scope.length} workers gave their own figure.`);
