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

/** A slug for `name` that is neither reserved nor in `taken`, to which it is added. */
export function reserveSlug(name: string, taken: Set<string>): string {
  const base = slugify(name);
  let slug = base;
  for (let n = 2; slug === ROOT || taken.has(slug); n++) slug = `${base}-${n}`;
  taken.add(slug);
  return slug;
}

/** `root>infra`, then `infra>corveil`, then `infra>corveil>pricing`; `task` counts the tasks given to one agent. */
export function buildChildId(parentId: string, slug: string, task = 1): string {
  const path = getAgentId(parentId).replace(/^root>/, '');
  return `${path}>${slug}${task > 1 ? `#${task}` : ''}`;
}

/** The agent behind a boundary: `root>lodging` for `root>lodging#2` too. */
export function getAgentId(boundaryId: string): string {
  return boundaryId.replace(/#\d+$/, '');
}

/** Whether `id` is the agent `ancestor` or one below it. */
export function isWithin(id: string, ancestor: string): boolean {
  return ancestor === ROOT || getAgentId(id) === ancestor || id.startsWith(buildChildId(ancestor, ''));
}
