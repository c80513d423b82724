import { formatLocation } from '../../boundary/citation.ts';
import { type Verification, verifyClaims } from '../../claims/verify.ts';
import { formatColumns } from '../../report/text.ts';
import { EXIT } from '../exit.ts';
import { type JsonFlag, printResult } from '../output.ts';
import { withSourceReader } from '../read-sources.ts';

export async function verify(file: string, flags: JsonFlag & { model?: string }): Promise<number> {
  const review =
    flags.model === undefined ? undefined : await (await import('../review-claims.ts')).openReviewer(flags.model);
  const results = await withSourceReader((read) => verifyClaims(file, { read, review }));
  printResult(results, flags, () =>
    formatColumns(results.map((result, i) => [`${i + 1}`, formatVerification(result)])),
  );
  return results.every(({ supported }) => supported) ? EXIT.complete : EXIT.partial;
}

function formatVerification({ verdict, reason, rule, location, derivation }: Verification): string {
  if (verdict !== 'found') return `NOT SUPPORTED: ${reason} (${verdict}: ${rule})`;
  return [reason, formatLocation(location ?? {}), derivation?.text].filter(Boolean).join(', ');
}
