import { type FailureGroup, type Notice, shortenFailures } from '../notices.ts';
import { type Content, type Html, html } from './markup.ts';

/** Makes an agent's name into a link to its boundary. */
type AgentLinker = (id: string, name: string) => Content;

const TONES: Record<Notice['kind'], string> = { running: ' busy', failed: ' bad', note: '' };

export function renderNotice({ kind, text, failures = [], advice, command }: Notice, link?: AgentLinker): Html {
  if (kind === 'note' && !command) return html`<p class="notice">${text}</p>`;
  return html`<div class="notice${TONES[kind]}">
    <p><b>${text}</b></p>
    ${renderFailures(failures, link)}
    ${command && html`<p>${advice} <code>${command}</code></p>`}
  </div>`;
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
