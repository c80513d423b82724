import { once } from 'node:events';
import { createServer } from 'node:http';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished } from 'vitest';
import { z } from 'zod';
import { exportRun, loadJob, run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { EXAMPLE } from '../support/cli.ts';
import { callsOf, claimsOf, diligent, except, passagesOf, quoting, seenBy } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { findingsJob, isolated, itemsIn } from '../support/jobs.ts';

async function ran(job, respond) {
  const [model, options] = [scriptedModel(respond), isolated()];
  const result = await run({ ...job, model }, options);
  const exported = (format) => exportRun(result.runId, { ...options, format });
  return { model, result, exported, report: await exported('md') };
}

const findings = (claims, unresolved = []) => ({ returns: { claims, unresolved, summary: 'Read.' } });
const prose = (...sentences) => ({ returns: { paragraphs: [sentences], unresolved: [] } });
const idOf = (call, subject) => claimsOf(call).find((claim) => claim.subject === subject).id;

describe('a claim', () => {
  it.each([
    ['changed digits', { statement: 'Revenue was $110.5 million.', value: '$110.5 million' }],
    ['another scale', { statement: 'Revenue was $101.5 billion.', value: '$101.5 billion' }],
    ['a passage that was never shown (case 21)', { passage: 'p00000000' }],
    ['a figure in its unit', { unit: 'USD, up 45%' }],
    ['changed digits in another script', { statement: 'Acme reported revenue of $١١٠٫٥ million.', value: null }],
  ])("with %s is refused, and its author's other claim is kept", async (_, change) => {
    const worker = (call) => findings([quoting(call, 'revenue', /revenue/, change), quoting(call, 'price', /price/)]);
    const { result, model } = await ran(findingsJob({ scope: ['Acme'] }), except({ 'root>acme': worker }));
    expect(callsOf(model, 'root>acme')).toHaveLength(3);
    expect(result).toMatchObject({ status: 'complete', claims: [{ question: 'price', value: '$21' }] });
    expect(result.unresolved).toEqual([expect.stringMatching(/^Acme: revenue: A claim was refused/)]);
  });

  it('with a date that nothing supports keeps its repairs, and is then held for review', async () => {
    const worker = (call) =>
      findings([quoting(call, 'revenue', /revenue/, { asOf: '2019-03-31' }), quoting(call, 'price', /price/)]);
    const { result, model } = await ran(findingsJob({ scope: ['Acme'] }), except({ 'root>acme': worker }));
    expect(callsOf(model, 'root>acme')).toHaveLength(3);
    expect(result).toMatchObject({
      claims: [{ question: 'price' }],
      cells: [{ status: 'review', value: 101.5e6 }, { status: 'found' }],
    });
    expect(result.unresolved).toEqual([expect.stringMatching(/^Acme: revenue: An answer needs review/)]);
  });

  it("cannot take another item's figure from a source that they share", async () => {
    const baseDir = folder({ 'all.txt': 'Acme reported revenue of $101.5 million. Brix does not disclose revenue.' });
    const questions = { revenue: 'What was revenue?' };
    const { result } = await ran(
      { name: 'n', task: 't', scope: ['Acme', 'Brix'], questions, sources: ['all.txt'], baseDir },
      diligent,
    );
    expect(result.claims).toMatchObject([{ item: 'Acme' }]);
    expect(result.unresolved).toEqual([expect.stringMatching(/^Brix: revenue: .*given for Acme in the source/)]);
  });

  it('that is refused, or only hinted at in `unresolved`, leaves no figure in the report', async () => {
    const wrong = { statement: 'Revenue was $777.7 million.', value: '$777.7 million' };
    const worker = (call) =>
      findings(
        [quoting(call, 'revenue', /revenue/, wrong), quoting(call, 'price', /price/)],
        ['price: $21 may be out of date; 2 blogs say $35'],
      );
    const root = () => ({
      returns: { ...prose({ cites: [], text: 'Read.' }).returns, unresolved: ['3M: maybe 9,999'] },
    });
    const { result, report } = await ran(findingsJob({ scope: ['3M'] }), except({ 'root>3m': worker, root }));
    expect(result.unresolved).toContain('3M: price: $21 may be out of date; 2 blogs say [unchecked figure]');
    expect(report + JSON.stringify(result)).not.toMatch(/777\.7|\$35|9,999/);
  });

  it.each([[{ notSources: ['**/press/*'] }], [{ sources: ['**/filings/*'] }]])(
    'is checked against %j where its source redirects to',
    async (check) => {
      const server = createServer(({ url }, response) => {
        if (url === '/press/a') response.end('Acme reported revenue of $101.5 million.');
        else response.writeHead(302, { location: '/press/a' }).end();
      });
      await once(server.listen(0, '127.0.0.1'), 'listening');
      onTestFinished(() => void server.close().closeAllConnections());
      const site = `http://127.0.0.1:${server.address().port}`;
      const constraints = [{ text: 'Use filings.', check }];
      const { result, report } = await ran(
        findingsJob({ scope: ['Acme'], sources: [`${site}/filings/a`], constraints }),
        diligent,
      );
      expect(result.claims).toEqual([]);
      expect(result.unresolved[0]).toContain(`which leads to ${site}/press/a`);
      expect(report).toContain(`- <${site}/filings/a>, redirected to <${site}/press/a>`);
    },
  );

  it('is checked by a predicate in code, and the output says which constraints are', async () => {
    const constraints = [
      'Be brief.',
      { text: 'No prices.', check: ({ question }) => question !== 'price' || 'it is a price' },
    ];
    const { result, report } = await ran(findingsJob({ scope: ['Acme'], constraints }), diligent);
    expect(result.claims.map(({ question }) => question)).toEqual(['revenue']);
    expect(result.constraints).toEqual([
      { text: 'Be brief.', checked: false },
      { text: 'No prices.', checked: true },
    ]);
    expect(report).toContain('- Be brief. (the model is only told)\n- No prices. (checked by code)');
  });

  it('that disagrees with another is shown beside it, as a conflict', async () => {
    const baseDir = folder({ 'a.txt': 'The price is $10 a month.', 'b.txt': 'The price is $12 a month.' });
    const job = {
      name: 'n',
      task: 't',
      scope: ['Acme'],
      questions: { price: 'What is the price?' },
      sources: ['*.txt'],
      baseDir,
    };
    const worker = (call) => findings([quoting(call, 'price', /\$10/), quoting(call, 'price', /\$12/)]);
    const { result, report } = await ran(job, except({ 'root>acme': worker }));
    expect(result.conflicts).toEqual([{ item: 'Acme', question: 'price', claims: result.claims.map(({ id }) => id) }]);
    expect(report).toMatch(/\*\*Conflict:\*\* \$10\[\^\d\] or \$12/);
  });
});

describe('above the leaves', () => {
  it('a changed number is refused and marked, while a computed one and a count pass (case 21)', async () => {
    const root = (call) => {
      const cites = [idOf(call, 'A, price'), idOf(call, 'B, price')];
      return prose(
        { cites, text: 'Together the 2 plans cost $43 in 2026.' },
        { cites: [cites[0]], text: 'A charges $19.' },
      );
    };
    const { report, model } = await ran(findingsJob({ scope: ['A', 'B'] }), except({ root }));
    expect(callsOf(model, 'root')[1].messages.at(-1).text).toContain('$19');
    expect(report).toContain('Together the 2 plans cost $43 in 2026.[^1][^2] \\[A sentence was dropped');
    expect(report).not.toContain('$19');
  });

  it('what a supervisor drops stays in the table, and the root can still cite it', async () => {
    const silent = () => ({ returns: { keep: [], summary: [], unresolved: [] } });
    const root = (call) =>
      prose({ cites: [/Corveil \| price .*\| (c\w+)/.exec(seenBy(call))[1]], text: 'Corveil charges $22.' });
    const { report } = await ran(findingsJob(), except({ 'root>infra': silent, root }));
    expect(report).toMatch(
      /Corveil charges \$22\.\[\^1\][\s\S]*\| Corveil \| \$102\.5 million\[\^\d+\] \| \$22\[\^1\] \|/,
    );
  });

  it('a root whose window cannot hold the table gets `recall`, which finds dropped claims too', async () => {
    const scope = Object.fromEntries(
      [...'abc'].map((group) => [group, Array.from({ length: 25 }, (_, i) => `${group}${i}`)]),
    );
    const silent = () => ({ returns: { keep: [], summary: [], unresolved: [] } });
    const root = (call) =>
      call.turn === 1 ? { calls: [{ tool: 'recall', input: { item: 'B7', question: 'price' } }] } : diligent(call);
    const { model, report } = await ran(
      findingsJob({ scope, root: { contextTokens: 3000 } }),
      except({ 'root>a': silent, 'root>b': silent, 'root>c': silent, root }),
    );
    expect(seenBy(callsOf(model, 'root')[0])).not.toContain('<table>');
    expect(report).toContain('The price of its Team plan is $53 a month.[^1]');
  });

  it('sources reach the report though no message names them (case 22)', async () => {
    const { report } = await ran(
      findingsJob({ scope: ['A'], worker: { returns: z.object({ ok: z.boolean() }) } }),
      diligent,
    );
    expect(report).toContain('## Sources\n\n- A.txt, read and not cited');
  });
});

describe('a custom contract with `claims`', () => {
  const claim = z.object({ statement: z.string(), source_url: z.string(), as_of: z.string() });
  const role = { returns: z.object({ claims: z.array(claim) }), claims: 'claims[]' };
  const good = { statement: 'Revenue was $101.5 million.', source_url: 'https://a.example/A', as_of: '2026' };
  const job = () =>
    findingsJob({
      scope: { g: ['A'] },
      sources: [{ path: '{item}.txt', url: 'https://a.example/{item}' }],
      worker: role,
      supervisor: role,
    });
  const returning =
    (...claims) =>
    () => ({ returns: { claims, unresolved: [] } });

  it.each([
    ['a page that was never read', { source_url: 'https://a.example/other' }, /never read/],
    ['a number that is not in it', { statement: 'Revenue was $500 million.' }, /\[unchecked figure\] is not in/],
  ])('refuses %s (case 21)', async (_, change, reason) => {
    const { result } = await ran(job(), except({ 'g>a': returning(good, { ...good, ...change }) }));
    expect(result.items[0].value.claims).toEqual([good]);
    expect(result.unresolved).toEqual([expect.stringMatching(reason)]);
  });

  it.each([
    ['without `claims`', { worker: { returns: role.returns }, supervisor: undefined }, {}],
    ['for one question', {}, { questions: ['revenue'] }],
  ])('does not say that code checks a rule which it cannot apply, %s', async (_, roles, limited) => {
    const constraints = [{ text: 'New only.', check: { asOfFrom: '2030-01-01', ...limited } }];
    const warnings = [];
    const onEvent = ({ type, message }) => type === 'warning' && warnings.push(message);
    const model = scriptedModel(except({ 'g>a': returning(good) }));
    const result = await run({ ...job(), ...roles, constraints, model }, isolated({ onEvent }));
    expect(result.constraints).toEqual([{ text: 'New only.', checked: false }]);
    expect(warnings).toEqual([expect.stringContaining('Code cannot check "New only."')]);
  });

  it("says that figures in a root's own text were not checked", async () => {
    const root = () => ({ returns: { brief: 'A made $999 million.', unresolved: [] } });
    const { report } = await ran(
      { ...job(), root: { returns: z.object({ brief: z.string() }) } },
      except({ 'g>a': returning(good), root }),
    );
    expect(report).toMatch(/> .*did not check other figures in the root's return\.\s+A made \$999/);
  });

  it("lets a parent copy a child's claim, and not round it (case 21)", async () => {
    const rounded = { ...good, statement: 'Revenue was $102 million.' };
    const supervisor = (call) => returning(call.turn === 1 ? rounded : good)();
    const { result, model } = await ran(job(), except({ 'g>a': returning(good), 'root>g': supervisor }));
    expect(callsOf(model, 'root>g')[1].messages.at(-1).text).toContain('unchanged');
    expect(result).toMatchObject({ claims: [{ fields: good }], unresolved: [] });
  });
});

it("keeps the example's press-release price and stale figure out of the report, and says why", async () => {
  const eager = (call) => {
    const dated = (claim) =>
      claim && { ...claim, asOf: /\b20\d\d\b/.exec(passagesOf(call).find(({ id }) => id === claim.passage).text)[0] };
    const claims = [quoting(call, 'revenue', /revenue/), quoting(call, 'price', /Team plan/)].flatMap(
      (one) => dated(one) ?? [],
    );
    return findings(
      claims,
      ['revenue', 'price']
        .filter((id) => !claims.some(({ question }) => question === id))
        .map((id) => `${id}: not stated`),
    );
  };
  const { questions, ...example } = await loadJob(EXAMPLE);
  const job = { ...example, reviewer: false, questions: { revenue: questions.revenue, price: questions.price } };
  const { result, report } = await ran(job, (call) => (call.schema.properties.claims ? eager : diligent)(call));
  expect(result.claims).toHaveLength(9);
  expect(result.unresolved).toEqual([
    expect.stringMatching(/^Corveil: price: .*only source is a press release/),
    expect.stringMatching(/^Palisade: revenue: .*FY2026 or after/),
    expect.stringMatching(/^Aventine: revenue: not stated/),
  ]);
  expect(report).not.toMatch(/\$35|\$97/);
});

it('keeps markup and formulas as text in Markdown and CSV', async () => {
  const item = '=SUM(A1) | <img src=x>';
  const baseDir = folder({ 'a.txt': '@here [see](javascript:x) the price is $10 a month.' });
  const { report, exported } = await ran(
    { name: '# *n*', task: 't', scope: [item], questions: { price: 'Price?' }, sources: ['a.txt'], baseDir },
    diligent,
  );
  expect(report).toContain('# \\# \\*n\\*');
  expect(report).toContain('| =SUM(A1) \\| \\<img src=x> | $10');
  expect(report).toContain('\\[see\\](javascript:x)');
  expect(await exported('csv')).toContain(`"'=SUM(A1) | <img src=x>",price,found in source,$10,,,"'@here`);
});

it('leaves no control character in a report that a terminal may come to show', async () => {
  const returns = { type: 'object', properties: { note: { type: 'string' } } };
  const { exported } = await ran({ name: 'n', task: 't', root: { returns } }, () => ({
    returns: { note: 'a\x1b[2Jb\u202ec\nd' },
  }));
  expect(await exported('csv')).toContain('"a\ufffd[2Jb\ufffdc\nd"');
  for (const format of ['md', 'html']) expect(await exported(format)).not.toContain('\x1b');
});

it('hands every claim to the report as its leaf made it, whatever supervisors drop, alter and invent', async () => {
  const shapeOf = (depth) =>
    depth === 1 ? fc.integer({ min: 1, max: 2 }) : fc.array(shapeOf(depth - 1), { minLength: 1, maxLength: 2 });
  const deeds = fc.array(fc.constantFrom('keep', 'drop', 'alter', 'invent', 'forge', 'garble'), {
    minLength: 1,
    maxLength: 7,
  });
  const depths = new Set();
  const property = fc.asyncProperty(
    fc.integer({ min: 1, max: 4 }).chain((depth) => fc.tuple(fc.constant(depth), shapeOf(depth))),
    deeds,
    async ([depth, shape], script) => {
      let [names, deedsDone] = [0, 0];
      const name = () => `N${(names++).toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[digit])}`;
      const scopeOf = (part) =>
        Array.isArray(part)
          ? Object.fromEntries(part.map((inner) => [name(), scopeOf(inner)]))
          : Array.from({ length: part }, name);
      const scope = scopeOf(shape);
      const made = [];
      const respond = (call) => {
        if (call.schema.properties.claims) {
          const reply = diligent(call);
          made.push(
            ...reply.returns.claims.map(({ passage, ...claim }) => ({
              ...claim,
              item: call.brief.scope[0],
              passage: { id: passage },
            })),
          );
          return reply;
        }
        const sentences = claimsOf(call).flatMap(
          ({ id, statement }) =>
            ({
              keep: [{ cites: [id], text: statement }],
              drop: [],
              alter: [{ cites: [id], text: statement.replace(/\$[\d.]+/, () => '$7777.7') }],
              invent: [{ cites: [], text: 'Revenue was $7777.7 million.' }],
              forge: [{ cites: ['c0123456789'], text: 'The price is $7777.7.' }],
              garble: [{ cites: [id], text: statement, statement: 'Revenue was $7777.7 million.' }],
            })[script[deedsDone++ % script.length]],
        );
        if (call.schema.properties.paragraphs) return prose({ cites: [], text: 'In short:' }, ...sentences);
        return { returns: { keep: sentences.flatMap(({ cites }) => cites), summary: sentences, unresolved: [] } };
      };
      const { result, report } = await ran(findingsJob({ scope }), respond);
      depths.add(depth);
      expect(made).toHaveLength(itemsIn(scope).length * 2);
      const key = ({ item, question }) => `${item} ${question}`;
      const sorted = (claims) => claims.toSorted((a, b) => key(a).localeCompare(key(b)));
      expect(sorted(result.claims)).toMatchObject(sorted(made));
      for (const { item, statement } of made)
        expect(report).toContain(`${item}: ${statement} Found in source: ${item}.txt`);
      expect(report).not.toContain('7777');
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 40 });
  expect([...depths].sort()).toEqual([1, 2, 3, 4]);
});
