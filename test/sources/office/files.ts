// Builders of small Office files and emails. Each takes the markup that its test is about, and adds the rest.
import { strToU8, zipSync } from 'fflate';

const RELATIONSHIPS = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';

export function zip(entries, options = {}) {
  const encoded = Object.entries(entries).map(([name, data]) => [
    name,
    typeof data === 'string' ? strToU8(data) : data,
  ]);
  return Buffer.from(zipSync(Object.fromEntries(encoded), { mtime: '2026-01-01', ...options }));
}

/** `links` maps each id to its type and target. */
function relationships(links) {
  const list = Object.entries<string[]>(links).map(
    ([id, [type, target]]) => `<Relationship Id="${id}" Type="${RELATIONSHIPS}/${type}" Target="${target}"/>`,
  );
  return `<Relationships>${list.join('')}</Relationships>`;
}

/** The entries of a part and of those that it links to. A linked part's name, without digits, is its type. */
function linkedParts(folder, name, xml, parts, links = {}) {
  const names = Object.keys(parts);
  const own = Object.fromEntries(names.map((id) => [id, [id.replace(/\d/g, ''), `${name}-${id}.xml`]]));
  return {
    [`${folder}/${name}.xml`]: xml,
    [`${folder}/_rels/${name}.xml.rels`]: relationships({ ...own, ...links }),
    ...Object.fromEntries(names.map((id) => [`${folder}/${name}-${id}.xml`, parts[id]])),
  };
}

function rootLink(target) {
  return { '_rels/.rels': relationships({ main: ['officeDocument', target] }) };
}

export function docxEntries(body, parts = {}) {
  const xml = `<w:document><w:body>${body}</w:body></w:document>`;
  return { ...rootLink('word/document.xml'), ...linkedParts('word', 'document', xml, parts) };
}

export function docx(body, parts = {}) {
  return zip(docxEntries(body, parts));
}

export const word = {
  run: (text, font = '') => `<w:r><w:rPr>${font}</w:rPr><w:t>${text}</w:t></w:r>`,
  /** `content` is plain text, or the markup of runs. */
  paragraph: (content, settings = '') =>
    `<w:p><w:pPr>${settings}</w:pPr>${content.startsWith('<') ? content : word.run(content)}</w:p>`,
  cell: (text, settings = '') => `<w:tc><w:tcPr>${settings}</w:tcPr>${word.paragraph(text)}</w:tc>`,
  row: (...cells) => `<w:tr>${cells.map((cell) => (cell.startsWith('<') ? cell : word.cell(cell))).join('')}</w:tr>`,
};

/** A cell is text, a number, `[number, format]`, null, or an object with its `xml` and its `type`. */
function sheetCell(cell, formats) {
  if (cell === null) return '<c/>';
  if (typeof cell === 'string') return `<c t="inlineStr"><is><t>${cell}</t></is></c>`;
  if (cell.xml) return `<c t="${cell.type ?? 'n'}">${cell.xml}</c>`;
  const [value, format = 0] = [cell].flat();
  return `<c s="${formats.push(format) - 1}"><v>${value}</v></c>`;
}

/** A sheet is its rows, or an object with `rows` and any of `state`, `merges`, `hiddenRows` and `hiddenColumn`. */
export function xlsxEntries(sheets, settings = '') {
  const formats = [0];
  const parts = {};
  const list = Object.entries(sheets).map(([name, given], index) => {
    const sheet = Object.assign({ rows: given, state: 'visible', merges: [], hiddenRows: [] }, given);
    const { hiddenColumn } = Object(given);
    const rows = Object(sheet.rows).map(
      (cells, at) =>
        `<row r="${at + 1}" hidden="${sheet.hiddenRows.some((row) => row === at + 1)}">${cells.map((cell) => sheetCell(cell, formats)).join('')}</row>`,
    );
    parts[`worksheet${index}`] = `<worksheet>
      ${hiddenColumn ? `<cols><col min="${hiddenColumn}" max="${hiddenColumn}" hidden="1"/></cols>` : ''}
      <sheetData>${rows.join('')}</sheetData>
      <mergeCells>${sheet.merges.map((ref) => `<mergeCell ref="${ref}"/>`).join('')}</mergeCells></worksheet>`;
    return `<sheet name="${name}" state="${sheet.state}" r:id="worksheet${index}"/>`;
  });
  const id = (format, at) => (typeof format === 'number' ? format : 200 + at);
  const styles = `<styleSheet>
    <numFmts>${formats.map((format, at) => `<numFmt numFmtId="${200 + at}" formatCode='${format}'/>`).join('')}</numFmts>
    <cellXfs>${formats.map((format, at) => `<xf numFmtId="${id(format, at)}"/>`).join('')}</cellXfs></styleSheet>`;
  const workbook = `<workbook>${settings}<sheets>${list.join('')}</sheets></workbook>`;
  return { ...rootLink('xl/workbook.xml'), ...linkedParts('xl', 'workbook', workbook, { ...parts, styles }) };
}

export function xlsx(sheets, settings = '') {
  return zip(xlsxEntries(sheets, settings));
}

export function odsEntries(tables, manifest = '') {
  return {
    mimetype: 'application/vnd.oasis.opendocument.spreadsheet',
    'META-INF/manifest.xml': `<manifest:manifest>${manifest}</manifest:manifest>`,
    'content.xml': `<office:document-content><office:body><office:spreadsheet>${tables}</office:spreadsheet></office:body></office:document-content>`,
  };
}

export const drawing = {
  lines: (...lines) => lines.map((line) => `<a:p><a:r><a:t>${line}</a:t></a:r></a:p>`).join(''),
  shape: (text, placeholder = 'body') =>
    `<p:sp><p:nvSpPr><p:nvPr><p:ph type="${placeholder}"/></p:nvPr></p:nvSpPr><p:txBody>${drawing.lines(text)}</p:txBody></p:sp>`,
  frame: (graphic) =>
    `<p:graphicFrame><a:graphic><a:graphicData>${graphic}</a:graphicData></a:graphic></p:graphicFrame>`,
  table: (...rows) => {
    const row = (cells) => `<a:tr>${cells.map((cell) => `<a:tc>${drawing.lines(cell)}</a:tc>`).join('')}</a:tr>`;
    return drawing.frame(`<a:tbl>${rows.map(row).join('')}</a:tbl>`);
  },
};

/** Each slide has `shapes`, and may have `notes`, `chart` and `isHidden`. Their files are numbered backwards. */
export function pptxEntries(slides) {
  const tree = (shapes) => `<p:cSld><p:spTree>${shapes}</p:spTree></p:cSld>`;
  const names = slides.map((_, index) => `slide${slides.length - index}`);
  const entries = slides.map(({ shapes, notes, chart, isHidden }, index) =>
    linkedParts('ppt', names[index], `<p:sld show="${isHidden ? 0 : 1}">${tree(shapes)}</p:sld>`, {
      ...(notes && { notesSlide: `<p:notes>${tree(drawing.shape(notes) + drawing.shape('7', 'sldNum'))}</p:notes>` }),
      ...(chart && { chart }),
    }),
  );
  const ids = names.map((name, index) => `<p:sldId id="${256 + index}" r:id="${name}"/>`);
  const presentation = `<p:presentation><p:sldIdLst>${ids.join('')}</p:sldIdLst></p:presentation>`;
  const links = Object.fromEntries(names.map((name) => [name, ['slide', `${name}.xml`]]));
  return Object.assign(
    rootLink('ppt/presentation.xml'),
    linkedParts('ppt', 'presentation', presentation, {}, links),
    ...entries,
  );
}

export function pptx(slides) {
  return zip(pptxEntries(slides));
}

export const EMAIL_HEADERS = [
  'From: Sales <sales@example.com>',
  'To: buyer@example.org',
  'Subject: Our offer',
  'Date: Mon, 2 Mar 2026 23:30:00 -0800',
  'MIME-Version: 1.0',
].join('\r\n');

/** `attachments` maps each file's name to its content. */
export function email(body, attachments = {}) {
  const files = Object.entries<string | Buffer>(attachments).map(([name, content]) =>
    [
      'Content-Type: application/octet-stream',
      `Content-Disposition: attachment; filename="${name}"`,
      'Content-Transfer-Encoding: base64',
      '',
      Buffer.from(content).toString('base64').replace(/.{76}/g, '$&\r\n'),
    ].join('\r\n'),
  );
  const parts = [`Content-Type: text/plain; charset=utf-8\r\n\r\n${body}`, ...files];
  const content = parts.map((part) => `--part\r\n${part}\r\n`).join('');
  return `${EMAIL_HEADERS}\r\nContent-Type: multipart/mixed; boundary="part"\r\n\r\n${content}--part--\r\n`;
}
