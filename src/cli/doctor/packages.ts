import { MANIFEST } from '../../this-package.ts';
import type { Diagnosis } from './check.ts';

/** The optional packages, by the feature that they add. The embedded model's package has its own check. */
const FEATURES = {
  'bedrock/ models': ['@ai-sdk/amazon-bedrock'],
  'vertex/ models': ['@ai-sdk/google-vertex'],
  'a PostgreSQL store': ['pg'],
  'the Temporal engine': ['@temporalio/client', '@temporalio/worker', '@temporalio/workflow', '@temporalio/activity'],
};

/** A missing package is only a note here. If the run needs it, the model check or the store check reports the fault. */
export async function checkPackages(): Promise<Diagnosis[]> {
  const versions: Record<string, string> = MANIFEST.peerDependencies;
  return Object.entries(FEATURES).map(([feature, names]) => {
    const subject = `for ${feature}`;
    const missing = names.filter((name) => !isInstalled(name));
    if (missing.length === 0) return { status: 'ok', subject, message: 'Installed.' };
    const wanted = missing.map((name) => `${name}@${versions[name]?.replace('^', '')}`);
    return { status: 'note', subject, message: `Not installed. To add it, run: npm install ${wanted.join(' ')}` };
  });
}

function isInstalled(name: string): boolean {
  try {
    import.meta.resolve(name);
    return true;
  } catch {
    return false;
  }
}
