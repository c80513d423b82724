import { findOcrFault, getOcrLanguages } from '../../sources/ocr.ts';
import type { CheckContext, Diagnosis } from './check.ts';

export async function checkOcr({ env }: CheckContext): Promise<Diagnosis[]> {
  const fault = await findOcrFault(env);
  if (fault) return [{ status: 'note', message: `Scans and images cannot be read, because ${fault}` }];
  const message = `Scans and images are read in these languages: ${getOcrLanguages(env).join(', ')}.`;
  return [{ status: 'ok', subject: 'tesseract', message }];
}
