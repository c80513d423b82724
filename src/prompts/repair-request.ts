import { formatBullets } from './lists.ts';

/** More than this cannot be mended at once, and would crowd the window. */
const MAX_FAULTS_SENT = 20;

/** The faults that an agent is told of, with a mark for any that are left out. */
export function limitFaults(faults: string[]): string[] {
  const more = faults.length - MAX_FAULTS_SENT;
  return more > 0 ? [...faults.slice(0, MAX_FAULTS_SENT), `[cut: ${more} more faults]`] : faults;
}

/** This text is hashed into the agent's next step, so an unfinished run can only resume with the wording that it had. */
export function writeRepairRequest(faults: string[]): string {
  return `Your return was refused:\n${formatBullets(faults)}\nSend the whole return again, mended.`;
}
