import type { Claim, ProseFigure } from '../../boundary/claim.ts';
import { readAnswerFigures, readStatementFigures } from '../../claims/amount.ts';
import { isIncidental, isUnitless, toMagnitude } from '../../claims/figures.ts';
import type { Mention } from '../../claims/mentions.ts';
import { guessOwner } from '../../claims/prose/literals.ts';
import { isRoundedFrom } from '../../claims/rounding.ts';
import { currenciesAgree } from '../../text/currencies.ts';
import { ItemNames } from '../../text/item-names.ts';
import { getCalculationId } from '../evidence/evidence.ts';
import { type Content, type Html, html } from './markup.ts';

/**
 * Renders the control that opens a claim's evidence: a popover button in the exported file, and a link in the viewer.
 */
export type ClaimControlRenderer = (
  claimId: string,
  kind: 'figure' | 'chart-figure' | 'note',
  content: Content,
) => Html;

interface Surroundings {
  isUncited: boolean;
  /** The text before a piece, and after it. */
  lead: string;
  rest: string;
}

/** Links the text of a page to its claims, and numbers the claims in the order of their first use. */
export class Citations {
  readonly numbers = new Map<Claim, number>();
  readonly #byId: Map<string, Claim>;
  readonly #renderControl: ClaimControlRenderer;

  constructor(claims: Claim[], open: ClaimControlRenderer) {
    this.#byId = new Map(claims.map((claim) => [claim.id, claim]));
    this.#renderControl = open;
  }

  find(ids: string[]): Claim[] {
    return [...new Set(ids)].flatMap((id) => this.#byId.get(id) ?? []);
  }

  renderFigure(claim: Claim, text: string): Html {
    this.#assignNumber(claim);
    return this.#renderControl(claim.id, 'figure', text);
  }

  /** Renders a figure that repeats one of the table's. The keys that step through the figures skip it. */
  renderChartFigure(claim: Claim, text: string): Html {
    this.#assignNumber(claim);
    return this.#renderControl(claim.id, 'chart-figure', text);
  }

  renderNotes(claims: Claim[]): Content {
    for (const claim of claims) this.#assignNumber(claim);
    const inOrder = claims.toSorted((a, b) => this.#assignNumber(a) - this.#assignNumber(b));
    const marks = inOrder.map((claim, i) => [
      i > 0 && html`<wbr>`,
      this.#renderControl(claim.id, 'note', this.#assignNumber(claim)),
    ]);
    return marks.length > 0 && html`<sup class="notes">${marks}</sup>`;
  }

  /** Renders a sentence with notes for the claims that it cites. `figures` are those that code wrote or matched. */
  renderCitedText(text: string, claims: Claim[], figures: ProseFigure[] = []): Html {
    const linkOthers = (start: number, end?: number): Content[] =>
      this.#linkFigures(text.slice(start, end), claims, {
        isUncited: false,
        lead: text.slice(0, start),
        rest: text.slice(end ?? text.length),
      });
    const pieces = figures.map((figure, i) => [
      linkOthers(figures[i - 1]?.end ?? 0, figure.start),
      this.#renderProseFigure(text.slice(figure.start, figure.end), figure),
    ]);
    return html`${pieces}${linkOthers(figures.at(-1)?.end ?? 0)}${this.renderNotes(claims)}`;
  }

  #renderProseFigure(text: string, { claims, derivation }: ProseFigure): Content {
    const [claim] = this.find(claims);
    if (derivation) return this.#renderControl(getCalculationId(derivation), 'figure', text);
    return claim ? this.renderFigure(claim, text) : text;
  }

  /** Renders text that has no citations. A figure is linked only if exactly one claim can be its origin. */
  renderUncitedText(text: string, claims: Claim[], lead: string): Html {
    return html`${this.#linkFigures(text, claims, { isUncited: true, lead, rest: '' })}`;
  }

  #linkFigures(text: string, claims: Claim[], { isUncited, lead, rest }: Surroundings): Content[] {
    if (claims.length === 0 || !/\d/.test(text)) return [text];
    const items = [...new Set(claims.flatMap(({ item }) => item ?? []))];
    const pieces: Content[] = [];
    let end = 0;
    for (const figure of readStatementFigures(text, items)) {
      if (figure.start < end || isIncidental(figure)) continue;
      const place = { ...figure, start: lead.length + figure.start, end: lead.length + figure.end };
      const stating = findClaimsStating(figure, claims);
      const owner = stating.length > 1 ? guessOwner(lead + text + rest, place, stating) : undefined;
      const before = lead + text.slice(0, figure.start);
      const [claim, rival] = owner
        ? stating.filter(({ item }) => item === owner)
        : isUncited
          ? findClaimsStating(figure, filterByLastNamedItem(claims, before))
          : filterByLastNamedItem(stating, before);
      if (!claim || (rival && (isUncited || rival.item !== claim.item))) continue;
      const control = this.renderFigure(claim, text.slice(figure.start, figure.end));
      pieces.push(
        text.slice(end, figure.start),
        isUncited ? html`<span class="unbroken">${control}${this.renderNotes([claim])}</span>` : control,
      );
      end = figure.end;
    }
    return [...pieces, text.slice(end)];
  }

  #assignNumber(claim: Claim): number {
    const number = this.numbers.get(claim) ?? this.numbers.size + 1;
    this.numbers.set(claim, number);
    return number;
  }
}

/** Finds the claims whose answer is this figure or, if there are none, the claims whose statement mentions it. */
function findClaimsStating(figure: Mention, claims: Claim[]): Claim[] {
  const matchesFigure = (other: Mention): boolean =>
    (figure.percent === other.percent || isUnitless(figure)) &&
    currenciesAgree(figure.currency, other.currency) &&
    isRoundedFrom(figure, toMagnitude(other));
  const answering = claims.filter((claim) => readAnswerFigures(claim).some(matchesFigure));
  return answering.length > 0
    ? answering
    : claims.filter(({ statement }) => readStatementFigures(statement).some(matchesFigure));
}

/** Keeps the claims about the item that was named last before a figure, because two items can have the same figure. */
function filterByLastNamedItem(claims: Claim[], before: string): Claim[] {
  if (claims.every(({ item }) => item === claims[0]?.item)) return claims;
  const last = new ItemNames([...new Set(claims.flatMap(({ item }) => item ?? []))]).findInText(before).at(-1);
  return last ? claims.filter(({ item }) => item === last.item) : claims;
}
