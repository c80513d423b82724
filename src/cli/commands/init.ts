import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { BrieftreeError, getErrorMessage } from '../../boundary/errors.ts';
import { print } from '../output.ts';

const EXAMPLE = fileURLToPath(new URL('../../../examples/weekly-brief', import.meta.url));
const ENTRIES = ['job.yaml', 'job.schema.json', 'sources'];

export async function init(dir = '.'): Promise<undefined> {
  const taken = ENTRIES.map((entry) => join(dir, entry)).find((path) => existsSync(path));
  if (taken)
    throw new BrieftreeError('bad-usage', `${taken} exists already, so nothing was written. Name another folder.`);
  for (const entry of ENTRIES) {
    await cp(join(EXAMPLE, entry), join(dir, entry), { recursive: true }).catch((error) => {
      throw new BrieftreeError('bad-usage', `Cannot write in ${dir}: ${getErrorMessage(error)}`);
    });
  }
  const job = join(dir, 'job.yaml');
  print(
    `Wrote ${job}, with its sources and the editor schema.\nNext: brieftree plan ${job}, then brieftree run ${job}`,
  );
}
