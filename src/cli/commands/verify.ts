import { verifyClaims } from '../../claims/verify.ts';
import { formatColumns } from '../../report/text.ts';
import { EXIT } from '../exit.ts';
import { type JsonFlag, printResult } from '../output.ts';
import { withSourceReader } from '../read-sources.ts';

export async function verify(file: string, flags: JsonFlag): Promise<number> {
  const results = await withSourceReader((read) => verifyClaims(file, { read }));
  printResult(results, flags, () =>
    formatColumns(
      results.map(({ supported, reason }, i) => [`${i + 1}`, supported ? reason : `NOT SUPPORTED: ${reason}`]),
    ),
  );
  return results.every(({ supported }) => supported) ? EXIT.complete : EXIT.partial;
}
