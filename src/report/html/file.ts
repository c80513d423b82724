import { raw } from 'hono/html';
import { type Report, reportOf } from '../report.ts';
import type { StoredRun } from '../stored-run.ts';
import { count, usageText } from '../text.ts';
import { explainer, type Why } from '../why.ts';
import { briefOf } from './brief.ts';
import { Citations, type Opener } from './citations.ts';
import { evidenceOf, subjectOf } from './evidence.ts';
import { documentOf, type Html, html, section } from './markup.ts';
import { sharedStyles } from './styles.ts';
import { placed, treeOf } from './tree.ts';
import { dayText, duration, headingOf } from './words.ts';

/** The file has no script, so it also works in a mail client's preview, and can fetch nothing. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

const popover: Opener = (id, kind, content) =>
  html`<button type="button" class="${kind}" popovertarget="${id}">${content}</button>`;

/** One file with the brief, the evidence for each of its figures, and the tree. */
export async function htmlOf(run: StoredRun): Promise<string> {
  const report = await reportOf(run);
  const citations = new Citations(report.claims, popover);
  const brief = briefOf(report, citations);
  const explain = explainer(run);
  const notes: Html[] = [];
  for (const [claim, number] of citations.numbers) notes.push(noteOf(await explain(claim), number));
  return documentOf({
    title: `${headingOf(report.name)}, ${dayText(report.date)}`,
    head: html`<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<style>${raw(await sharedStyles())}</style>`,
    body: html`<main class="brief">
      ${mastheadOf(report, notes.length > 0)}
      ${brief}
      ${section('How this was made', [methodOf(run, report), ...treeOf(placed(run.record))])}
      ${notes.length > 0 && html`<h2 class="on-paper">Evidence</h2>`}
      ${notes}
    </main>`,
  });
}

function mastheadOf({ name, date, scope, claims, sources, unresolved }: Report, hasEvidence: boolean): Html {
  const cited = sources.filter((source) => source.cited).length;
  const counts = [
    scope.length > 0 && count(scope.length, 'item'),
    claims.length > 0 && `${count(claims.length, 'claim')} found in ${count(cited, 'source')}`,
    unresolved.length > 0 && `${unresolved.length.toLocaleString('en-US')} unresolved`,
  ];
  return html`<header class="masthead">
    <p class="eyebrow">${dayText(date)}</p>
    <h1>${headingOf(name)}</h1>
    <p class="quiet">
      <span>${counts.filter(Boolean).join(' · ')}</span>
      ${hasEvidence && html`<span class="on-screen">Click an underlined figure for its evidence</span>`}
    </p>
  </header>`;
}

function methodOf({ record, setup }: StoredRun, { claims }: Report): Html {
  const figures =
    claims.length > 0
      ? 'A figure with a note rests on a claim that code found in its source.'
      : 'No figure was checked against a source.';
  return html`<p class="method">
    Each box is one agent. Code checked the form of what each returned before it was passed up.
    ${figures}
    <small>${setup.model} · ${usageText(record.usage)} · ${duration(record.seconds)} · brieftree run ${record.id}</small>
  </p>`;
}

/** A panel on screen, and an endnote on paper. */
function noteOf(why: Why, number: number): Html {
  return html`<aside class="panel" id="${why.id}" popover aria-label="Evidence ${number}">
    <header>
      <h3><span class="number">${number}</span> ${subjectOf(why)}</h3>
      <button type="button" class="close" popovertarget="${why.id}" popovertargetaction="hide" aria-label="Close"></button>
    </header>
    ${evidenceOf(why)}
  </aside>`;
}
