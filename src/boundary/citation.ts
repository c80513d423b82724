import type { Location } from './passage.ts';

/** Cites a place in a source for a reader: "10-K.pdf, p. 60". Claims of format 1 have no location. */
export function formatCitation(sourceName: string, location: Location = {}): string {
  const place = formatLocation(location);
  return place ? `${sourceName}, ${place}` : sourceName;
}

/** Describes a location from the outside in. Returns an empty string if nothing is known of it. */
export function formatLocation({ attachment, page, pageLabel, slide, sheet, range, section, ocr }: Location): string {
  // A section is named only where no number leads to the place.
  const isNumbered = page !== undefined || slide !== undefined || range !== undefined;
  return [
    attachment && `attachment ${attachment}`,
    page && `p. ${page}${pageLabel ? ` (printed ${pageLabel})` : ''}`,
    slide && `slide ${slide}`,
    sheet && `sheet "${sheet}"`,
    range,
    section && !isNumbered && `section "${section}"`,
    ocr && 'read by OCR',
  ]
    .filter(Boolean)
    .join(', ');
}
