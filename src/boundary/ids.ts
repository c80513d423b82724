/** The id of the root's own brief, which is not a boundary. */
export const ROOT = 'root';

const MAX_SLUG_LENGTH = 60;

/** Lower-case letters and digits of any script, joined by hyphens. Latin letters lose their accents. */
function slugify(name: string): string {
  const words = name
    .normalize('NFKD')
    .replace(/(?<=\p{Script=Latin})\p{M}+/gu, '')
    .normalize('NFC')
    .toLowerCase()
    .match(/[\p{L}\p{N}\p{M}]+/gu);
  return [...(words?.join('-') ?? 'item')].slice(0, MAX_SLUG_LENGTH).join('').replace(/-$/, '');
}

/** Returns a slug for `name` that is neither the root's id nor in `taken`, and adds it to `taken`. */
export function reserveSlug(name: string, taken: Set<string>): string {
  const base = slugify(name);
  let slug = base;
  for (let n = 2; slug === ROOT || taken.has(slug); n++) slug = `${base}-${n}`;
  taken.add(slug);
  return slug;
}

/**
 * Builds a child's boundary id from its path: `root>infra`, then `infra>corveil`, then `infra>corveil>pricing`. An
 * agent's second and later tasks get their number as a suffix, as in `root>infra#2`.
 */
export function buildChildId(parentId: string, slug: string, task = 1): string {
  const path = getAgentId(parentId).replace(/^root>/, '');
  return `${path}>${slug}${task > 1 ? `#${task}` : ''}`;
}

/** Returns the id that all of an agent's tasks share: `root>lodging#2` gives `root>lodging`. */
export function getAgentId(boundaryId: string): string {
  return boundaryId.replace(/#\d+$/, '');
}

/** Whether `id` is the agent `ancestor` or one below it. */
export function isWithin(id: string, ancestor: string): boolean {
  return ancestor === ROOT || getAgentId(id) === ancestor || id.startsWith(buildChildId(ancestor, ''));
}
