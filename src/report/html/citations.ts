import type { Claim } from '../../boundary/claim.ts';
import { readAnswerFigures, readStatementFigures } from '../../claims/amount.ts';
import { isIncidental, isUnitless, toMagnitude } from '../../claims/figures.ts';
import type { Mention } from '../../claims/mentions.ts';
import { isRoundedFrom } from '../../claims/rounding.ts';
import { currenciesAgree } from '../../claims/units.ts';
import { type Content, type Html, html } from './markup.ts';

/** Makes the control that opens a claim's evidence. The file holds the evidence, and the viewer fetches it. */
export type ClaimControlRenderer = (claimId: string, kind: 'figure' | 'note', content: Content) => Html;

/** Ties the words of a page to their claims, which it numbers in the order of their first use. */
export class Citations {
  readonly numbers = new Map<Claim, number>();
  readonly #byId: Map<string, Claim>;
  readonly #open: ClaimControlRenderer;

  constructor(claims: Claim[], open: ClaimControlRenderer) {
    this.#byId = new Map(claims.map((claim) => [claim.id, claim]));
    this.#open = open;
  }

  find(ids: string[]): Claim[] {
    return [...new Set(ids)].flatMap((id) => this.#byId.get(id) ?? []);
  }

  renderFigure(claim: Claim, text: string): Html {
    this.#number(claim);
    return this.#open(claim.id, 'figure', text);
  }

  renderNotes(claims: Claim[]): Content {
    const marks = claims.map((claim, i) => [i > 0 && html`<wbr>`, this.#open(claim.id, 'note', this.#number(claim))]);
    return marks.length > 0 && html`<sup class="notes">${marks}</sup>`;
  }

  /** A sentence with the claims that it cites. A figure that was computed from several of them opens none. */
  renderCitedText(text: string, claims: Claim[]): Html {
    return html`${this.#linked(text, claims, { isUncited: false, lead: '' })}${this.renderNotes(claims)}`;
  }

  /** Text that cites nothing. A figure opens the claim that states it, where there can be no doubt which that is. */
  renderUncitedText(text: string, claims: Claim[], lead: string): Html {
    return html`${this.#linked(text, claims, { isUncited: true, lead })}`;
  }

  #linked(text: string, claims: Claim[], { isUncited, lead }: { isUncited: boolean; lead: string }): Content[] {
    if (claims.length === 0 || !/\d/.test(text)) return [text];
    const items = [...new Set(claims.flatMap(({ item }) => item ?? []))];
    const pieces: Content[] = [];
    let end = 0;
    for (const figure of readStatementFigures(text, items)) {
      if (figure.start < end || isIncidental(figure)) continue;
      const before = lead + text.slice(0, figure.start);
      const stating = findClaimsStating(figure, isUncited ? filterByLastNamedItem(claims, before) : claims);
      const [claim, rival] = filterByLastNamedItem(stating, before);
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

  #number(claim: Claim): number {
    const number = this.numbers.get(claim) ?? this.numbers.size + 1;
    this.numbers.set(claim, number);
    return number;
  }
}

/** Those whose answer is this figure, or else those that mention it. */
function findClaimsStating(figure: Mention, claims: Claim[]): Claim[] {
  const isIt = (other: Mention): boolean =>
    (figure.percent === other.percent || isUnitless(figure)) &&
    currenciesAgree(figure.currency, other.currency) &&
    isRoundedFrom(figure, toMagnitude(other));
  const answering = claims.filter((claim) => readAnswerFigures(claim).some(isIt));
  return answering.length > 0
    ? answering
    : claims.filter(({ statement }) => readStatementFigures(statement).some(isIt));
}

/** Two items can have the same price. A figure belongs to the one that was named last before it. */
function filterByLastNamedItem(claims: Claim[], before: string): Claim[] {
  const placeOf = ({ item }: Claim): number => (item === null ? -1 : before.lastIndexOf(item));
  const last = claims.reduce((most, claim) => Math.max(most, placeOf(claim)), -1);
  return claims.filter((claim) => placeOf(claim) === last);
}
