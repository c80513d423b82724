import { expect, it } from 'vitest';
import { formatCitation } from '../../src/boundary/citation.ts';

it.each([
  ['notes.txt', undefined, 'notes.txt'],
  ['10-K.pdf', { page: 60, section: 'Cash flows' }, '10-K.pdf, p. 60'],
  ['10-K.pdf', { page: 60, pageLabel: 'F-12' }, '10-K.pdf, p. 60 (printed F-12)'],
  ['lease.docx', { section: '4.2 Renewal' }, 'lease.docx, section "4.2 Renewal"'],
  ['model.xlsx', { sheet: 'P&L', range: 'B4', section: 'P&L' }, 'model.xlsx, sheet "P&L", B4'],
  ['deck.pptx', { slide: 3, section: 'Outlook' }, 'deck.pptx, slide 3'],
  ['mail.eml', { attachment: 'scan.pdf', page: 2, ocr: true }, 'mail.eml, attachment scan.pdf, p. 2, read by OCR'],
])('cites %s at %j', (name, location, citation) => {
  expect(formatCitation(name, location)).toBe(citation);
});
