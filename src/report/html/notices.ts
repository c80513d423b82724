import { type FailureGroup, type Notice, shortenFailures } from '../notices.ts';
import { type Content, type Html, html } from './markup.ts';

/** Makes an agent's name into a link to its boundary. */
type AgentLinker = (id: string, name: string) => Content;

const TONES: Record<Notice['kind'], string> = { running: ' busy', failed: ' bad', note: '' };

/** A notice that `isFolded` shows only its first line until it is opened. */
export function renderNotice(
  { kind, text, failures = [], advice, command }: Notice,
  { link, isFolded }: { link?: AgentLinker; isFolded?: boolean } = {},
): Html {
  if (failures.length === 0 && !command) return html`<p class="notice${TONES[kind]}">${text}</p>`;
  const more = [renderFailures(failures, link), command && html`<p>${advice} <code>${command}</code></p>`];
  return isFolded
    ? html`<details id="status" class="notice${TONES[kind]}"><summary><b>${text}</b> <span>${failures.length > 0 ? 'Which, and why' : 'What to do'}</span></summary>${more}</details>`
    : html`<div class="notice${TONES[kind]}"><p><b>${text}</b></p>${more}</div>`;
}

export function renderFailures(groups: FailureGroup[], link: AgentLinker = (_, name) => html`<b>${name}</b>`): Content {
  const { shown, more } = shortenFailures(groups);
  const lines = shown.map(({ agents, reason }) => {
    const names = agents.map(({ id, name }, i) => [i > 0 && ', ', link(id, name)]);
    return html`<li>${names} failed: ${reason}</li>`;
  });
  const rest = more > 0 && html`<li>${more.toLocaleString('en-US')} more failed.</li>`;
  return lines.length > 0 && html`<ul class="failures">${lines}${rest}</ul>`;
}
