import { renderPdfPage } from '../../src/sources/pdf/render-page.ts';

const HEIGHT = 792;
const FONTS = `/F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>
  /B << /Type /Font /Subtype /Type1 /BaseFont /Helvetica-Bold /Encoding /WinAnsiEncoding >>
  /T << /Type /Font /Subtype /Type1 /BaseFont /Times-Italic >>
  /J << /Type /Font /Subtype /Type0 /BaseFont /HeiseiMin-W3 /Encoding /UniJIS-UCS2-H /DescendantFonts [
    << /Type /Font /Subtype /CIDFontType0 /BaseFont /HeiseiMin-W3 /DW 1000
       /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >>
       /FontDescriptor << /Type /FontDescriptor /FontName /HeiseiMin-W3 /Flags 6 /Ascent 723 /Descent -241 >> >> ] >>`;

/** A run is `[x, y, text, size, font]`, with y from the top, or else PDF operators. The fonts are F, B (bold), T (italic) and J. */
function draw(run) {
  if (typeof run === 'string') return run;
  const [x, y, text, size = 10, font = 'F'] = run;
  const bytes = font === 'J' ? Buffer.from(text, 'utf16le').swap16() : Buffer.from(text, 'latin1');
  return `BT /${font} ${size} Tf ${x} ${HEIGHT - y} Td <${bytes.toString('hex')}> Tj ET`;
}

function stream(content, keys = '') {
  return `<< ${keys} /Length ${content.length} >>\nstream\n${content}\nendstream`;
}

/** The reference to a page, numbered from 1. */
export const pageRef = (number) => `${1 + 3 * number} 0 R`;

/** The reference to one of `objects`, in a file with this many pages. */
export const objectRef = (pages, index) => `${4 + 3 * pages + index} 0 R`;

/**
 * Writes a PDF, in ASCII. A page is a list of runs, or `{ runs, keys, image }`, where `keys` go into its dictionary and
 * `image` is a rendered page that covers it.
 */
export function pdf(pages, info = '', { catalog = '', objects: extra = [], trailer = '' } = {}) {
  const objects = [
    `<< /Type /Catalog /Pages 2 0 R ${catalog} >>`,
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, i) => pageRef(i + 1)).join(' ')}] >>`,
    `<< ${info} >>`,
    ...pages.flatMap((page, i) => {
      const { runs = [], keys = '', image } = Array.isArray(page) ? { runs: page } : page;
      const resources = `/Font << ${FONTS} >> ${image ? `/XObject << /I ${6 + 3 * i} 0 R >>` : ''}`;
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 ${HEIGHT}] /Contents ${5 + 3 * i} 0 R /Resources << ${resources} >> ${keys} >>`,
        stream([...(image ? [`q 612 0 0 ${HEIGHT} 0 0 cm /I Do Q`] : []), ...runs].map(draw).join('\n')),
        image ? embed(image) : 'null',
      ];
    }),
    ...extra,
  ];
  let file = '%PDF-1.4\n';
  let index = '0000000000 65535 f \n';
  for (const [i, object] of objects.entries()) {
    index += `${String(file.length).padStart(10, '0')} 00000 n \n`;
    file += `${i + 1} 0 obj\n${object}\nendobj\n`;
  }
  const size = objects.length + 1;
  return `${file}xref\n0 ${size}\n${index}trailer\n<< /Size ${size} /Root 1 0 R /Info 3 0 R ${trailer} >>\nstartxref\n${file.length}\n%%EOF`;
}

/** A PDF takes the data of a PNG as it is. */
function embed({ png, width, height }) {
  const at = png.indexOf('IDAT');
  return stream(
    `${png.toString('hex', at + 4, at + 4 + png.readUInt32BE(at - 4))}>`,
    `/Subtype /Image /Width ${width} /Height ${height} /ColorSpace /DeviceRGB /BitsPerComponent 8
     /Filter [/ASCIIHexDecode /FlateDecode] /DecodeParms [null << /Predictor 15 /Colors 3 /Columns ${width} >>]`,
  );
}

/** A picture of a page, at 216 dots to the inch. */
export function scan(page) {
  return renderPdfPage(Buffer.from(pdf([page])), { scale: 3 });
}

export function lines(x, y, texts, ...style) {
  return texts.map((text, i) => [x, y + 13 * i, text, ...style]);
}

/** Rows of cells parted by `|`, whose columns start at `xs`. A row that starts with `*` is bold. */
export function rows(xs, y, texts, step = 14) {
  return texts.flatMap((row, i) =>
    row
      .replace(/^\*/, '')
      .split('|')
      .flatMap((text, column) => (text ? [[xs[column], y + step * i, text, 10, row.startsWith('*') ? 'B' : 'F']] : [])),
  );
}

/** The border of a cell. */
export function border(left, top, right, bottom) {
  return `${left} ${HEIGHT - bottom} ${right - left} ${bottom - top} re S`;
}

/** Borders around every cell, with the columns' edges at `xs` and the rows' at `ys`. */
export function grid(xs, ys) {
  return ys.slice(1).flatMap((bottom, row) => xs.slice(1).map((right, at) => border(xs[at], ys[row], right, bottom)));
}

/** Turns runs a quarter turn to the left. They must lie between 180 and 792 from the top. */
export function sideways(runs) {
  return ['q 0 1 -1 0 612 0 cm', ...runs, 'Q'];
}
