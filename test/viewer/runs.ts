import { once } from 'node:events';
import { run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { startCli } from '../support/cli.ts';
import { claimsOf, diligent } from '../support/diligent.ts';
import { findingsJob, isolated } from '../support/jobs.ts';

/** A diligent model, except at the boundaries named. */
export function except(turns = {}) {
  return scriptedModel((call) => (turns[call.brief.boundaryId] ?? diligent)(call));
}

/** Runs the findings job into a store, by default a new one. */
export async function stored(turns, more = {}, where = isolated()) {
  const { runId, claims } = await run(findingsJob({ model: except(turns), ...more }), where);
  return { ...where, runId, claims };
}

/** A root that writes these sentences, each citing the claims of the items that it names. */
export function writing(...texts) {
  return (call) => {
    const citesOf = (text) =>
      claimsOf(call).flatMap(({ id, statement, subject }) =>
        text.includes(/\w+/.exec(subject)[0]) && /revenue/.test(statement) ? id : [],
      );
    return { returns: { paragraphs: [texts.map((text) => ({ text, cites: citesOf(text) }))], unresolved: [] } };
  };
}

/** Starts the built `brieftree view` on a free port. */
export async function viewing({ home, env }, flags = []) {
  const started = startCli(['view', '--port', '0', ...flags], { cwd: home, env: { ...env, BRIEFTREE_HOME: home } });
  return { ...started, url: await firstOutput(started) };
}

export async function firstOutput({ child, ended }) {
  const died = ended.then(({ stderr }) => Promise.reject(new Error(`It ended without output: ${stderr}`)));
  const [line] = await Promise.race([once(child.stdout, 'data'), died]);
  return String(line).trim();
}
