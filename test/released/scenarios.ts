// The runs that the release stored. Each works in the current folder, with a package given as `{ api, bin }`, so the
// same code makes a fixture with the release and tests today's build against it.
import { execFile } from 'node:child_process';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { paymentScript, tripScript, weeklyScript } from './script.ts';
import { withScript } from './script-server.ts';

const STEP_EVENTS = ['boundary.opened', 'agents.spawned', 'call.ended', 'return.checked', 'tool.ended'];

/** Runs the command. Aborting `signal` ends it as `kill -9` does. */
export function command({ bin }, args, { env = {}, signal } = {}) {
  return new Promise((done) => {
    const child = execFile(process.execPath, [bin, ...args], { env }, (_, stdout, stderr) =>
      done({ status: child.exitCode ?? child.signalCode, stdout, stderr }),
    );
    signal?.addEventListener('abort', () => child.kill('SIGKILL'));
  });
}

/** Drives a run through the library, and gives its result, its requests and the steps that were really done. */
function drive(script, work) {
  return withScript(script, async (env) => {
    const steps = [];
    const onEvent = ({ type, boundaryId }) => STEP_EVENTS.includes(type) && steps.push(`${boundaryId} ${type}`);
    return { result: await work({ env, onEvent }), steps: steps.sort() };
  });
}

/** Kills the weekly job while it waits for the first reply that `isLast` picks. */
function killWeekly(brieftree, isLast) {
  const killer = new AbortController();
  const script = (call) => (isLast(call) ? killer.abort() : weeklyScript()(call));
  return withScript(script, (env) => command(brieftree, ['run', 'job.yaml'], { env, signal: killer.signal }));
}

function resumeWeekly({ api }, runId) {
  return drive(weeklyScript({ recovers: true }), (options) => api.resume(runId, options));
}

function defineTools({ defineTool }) {
  const input = { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] };
  return [
    defineTool({ name: 'look_up', description: 'Gives a price.', input, run: ({ name }) => `${name}: £120` }),
    defineTool({ name: 'pay', description: 'Pays a bill.', input, approval: true, run: ({ name }) => `Paid ${name}.` }),
  ];
}

/** Its model is an object and its tools are code, so neither is stored with the run. */
function paymentJob(api, { env }) {
  const model = createOpenAICompatible({ name: 'own', baseURL: env.LLM_BASE_URL })('scripted');
  return { name: 'payment', task: 'Pay the bill.', model, root: { tools: [...defineTools(api), 'delegate'] } };
}

function sendToPlanner({ api }, message, id) {
  return drive(tripScript, async (options) => {
    const tools = [...defineTools(api), 'file_editor', api.delegateTool({ maxChildren: 2 })];
    const agent = new api.Agent({
      model: 'openai-compatible/scripted',
      tools,
      constraints: ['Give prices in pounds.'],
    });
    const conversation = new api.Conversation({ agent, id, ...options });
    conversation.send(message);
    return conversation.run().finally(() => conversation.close());
  });
}

/** `start` leaves a run in the store, and `resume` takes it to its end. */
export const SCENARIOS = {
  finished: {
    start: ({ api }) => drive(weeklyScript(), async (options) => api.run(await api.loadJob('job.yaml'), options)),
    resume: resumeWeekly,
  },
  'killed-halfway': {
    start: (brieftree) => killWeekly(brieftree, ({ brief }) => brief.boundaryId === 'root>makers'),
    resume: resumeWeekly,
  },
  // The answer to the first repair request is stored and checked, and its boundary is still open.
  'killed-after-repair': {
    start: (brieftree) => killWeekly(brieftree, ({ brief, turn }) => brief.boundaryId === 'makers>brix' && turn === 3),
    resume: resumeWeekly,
  },
  waiting: {
    start: ({ api }) => drive(paymentScript, (options) => api.run(paymentJob(api, options), options)),
    resume: ({ api }, runId) =>
      drive(paymentScript, (options) =>
        api.resume(runId, { ...options, job: paymentJob(api, options), approve: () => true }),
      ),
  },
  conversation: {
    start: (brieftree) => sendToPlanner(brieftree, 'Plan a trip to London.'),
    resume: (brieftree, runId) => sendToPlanner(brieftree, 'Make it cheaper.', runId),
  },
};
