import { loadJob } from '../../job/load.ts';
import { createMasker, findSecrets } from '../../models/secrets.ts';
import { prepareShapedJob } from '../../plan/prepare.ts';
import { formatCount } from '../../report/text.ts';
import { findJobSecrets } from '../../runtime/setup.ts';
import { type Check, type CheckContext, type Diagnosis, explainError } from '../doctor/check.ts';
import { checkEmbeddedModel } from '../doctor/embedded-model.ts';
import { checkJob } from '../doctor/job.ts';
import { checkModels } from '../doctor/models.ts';
import { checkNode } from '../doctor/node.ts';
import { checkOcr } from '../doctor/ocr.ts';
import { checkPackages } from '../doctor/packages.ts';
import { checkSandbox } from '../doctor/sandbox.ts';
import { checkEmbeddings, checkWebSearch } from '../doctor/search.ts';
import { checkStore } from '../doctor/store.ts';
import { EXIT } from '../exit.ts';
import { indent, type JsonFlag, printResult } from '../output.ts';

/** Every check, in the order of the output. The key is the `check` of its entries under `--json`. */
const CHECKS: Record<string, { title: string; check: Check }> = {
  job: { title: 'Job', check: checkJob },
  model: { title: 'Model', check: checkModels },
  'embedded-model': { title: 'Embedded model', check: checkEmbeddedModel },
  embeddings: { title: 'Embeddings', check: checkEmbeddings },
  'web-search': { title: 'Web search', check: checkWebSearch },
  sandbox: { title: 'Sandbox', check: checkSandbox },
  ocr: { title: 'OCR', check: checkOcr },
  store: { title: 'Store', check: checkStore },
  node: { title: 'Node', check: checkNode },
  packages: { title: 'Optional packages', check: checkPackages },
};

interface Flags extends JsonFlag {
  call?: boolean;
  model?: string;
}

type Entry = Diagnosis & { check: string };

export async function doctor(file: string | undefined, flags: Flags): Promise<number> {
  const context = await prepareContext(file, flags);
  const { env, run } = context;
  const mask = createMasker([...findSecrets(env), ...(run ? findJobSecrets(run.setup, env) : [])]);
  const checks: Entry[] = [];
  for (const [id, { check }] of Object.entries(CHECKS)) {
    const found = await check(context).catch((error): Diagnosis[] => [
      { status: 'fault', message: explainError(error) },
    ]);
    for (const { subject, message, ...rest } of found) {
      checks.push({ check: id, ...rest, subject: subject && mask(subject), message: mask(message) });
    }
  }
  const faults = checks.filter(({ status }) => status === 'fault').length;
  printResult(
    { faults, checks },
    flags,
    () => `${checks.map(formatEntry).join('\n')}\n\n${formatConclusion(faults, context)}`,
  );
  return faults > 0 ? EXIT.failed : EXIT.complete;
}

/**
 * Prepares the run to be checked. Without a job file, it uses a minimal job that leaves every choice to the
 * environment.
 */
async function prepareContext(file: string | undefined, { call = false, model }: Flags): Promise<CheckContext> {
  const context = { env: process.env, mayCall: call, file };
  try {
    const job = file === undefined ? { name: 'doctor', task: 'Any task.' } : await loadJob(file);
    return { ...context, run: await prepareShapedJob(job, { model, env: context.env }) };
  } catch (error) {
    return { ...context, refusal: explainError(error) };
  }
}

function formatEntry({ check, status, subject, message }: Entry): string {
  const label = (status === 'fault' ? 'FAULT' : status).padEnd(7);
  const heading = [CHECKS[check]?.title, subject].filter(Boolean).join(' ');
  return `${label}${heading}\n${indent(message, ' '.repeat(label.length + 2))}`;
}

function formatConclusion(faults: number, { mayCall }: CheckContext): string {
  if (faults > 0) return `Found ${formatCount(faults, 'fault')}.`;
  return mayCall ? 'Found no fault.' : 'Found no fault. No model was called: add --call to see whether each answers.';
}
