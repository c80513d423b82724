import { resolve } from 'node:path';
import { getErrorMessage } from '../boundary/errors.ts';
import { foldName } from '../boundary/scope.ts';
import type { CsvRow } from '../sources/formats/csv-rows.ts';
import { quote, suggest } from '../text/suggestions.ts';
import type { ReportFault } from './faults.ts';
import { type CsvScope, toArray } from './job.ts';
import { checkName, type DeclaredScope, MAX_ITEMS, type ScopeEntry, TOO_MANY_ITEMS } from './scope.ts';
import { readScopeTables, type ScopeTable } from './scope-file.ts';

export interface ScopeContext {
  baseDir: string;
  report: ReportFault;
  warn(message: string): void;
}

/** The header must be among this many rows at the top of the file. */
const HEADER_ROWS = 50;

const EMPTY_SCOPE: DeclaredScope = { members: [], itemNames: [], groupNames: [] };

/** Loads a scope with one item for each row of a CSV file or a spreadsheet. */
export async function loadCsvScope(scope: CsvScope, { baseDir, report, warn }: ScopeContext): Promise<DeclaredScope> {
  const tables = await readTables(scope.from, baseDir, report);
  const { rows, warnings = [] } = (tables && chooseTable(tables, scope, report)) ?? {};
  for (const warning of warnings) warn(`${scope.from}: ${warning}`);
  const header = rows && findHeader(rows, scope, report);
  if (!rows || !header) return EMPTY_SCOPE;

  const body = rows.filter((row) => row.line > header.line && !repeatsHeader(row, header));
  if (body.length === 0) report(['from'], `${scope.from} has no rows below its header. Add one for each item.`);
  if (body.length > MAX_ITEMS) {
    report(['from'], `${scope.from} ${TOO_MANY_ITEMS}`);
    return EMPTY_SCOPE;
  }
  const groupBy = toArray(scope.groupBy);
  const table = new ScopeBuilder(header, scope.item, groupBy);
  for (const row of body) {
    const fault = table.add(row);
    if (fault) report(['from'], `${scope.from}:${row.line}: ${fault}`);
  }
  return {
    members: table.members,
    itemNames: ['item', ...(groupBy.length > 0 ? ['group'] : []), ...listUniqueColumns(header)],
    groupNames: ['group', ...groupBy],
  };
}

async function readTables(file: string, baseDir: string, report: ReportFault): Promise<ScopeTable[] | undefined> {
  try {
    return await readScopeTables(resolve(baseDir, file), file);
  } catch (error) {
    const message = getErrorMessage(error);
    report(['from'], message.startsWith(file) ? message : `${file}: ${message}`);
    return undefined;
  }
}

/** Chooses the sheet that the scope names, or else the only one that has the item's column. */
function chooseTable(tables: ScopeTable[], scope: CsvScope, report: ReportFault): ScopeTable | undefined {
  const { from, item, sheet } = scope;
  const listNames = (some: ScopeTable[]): string[] => some.flatMap((table) => table.sheet ?? []);
  if (sheet !== undefined) {
    const names = listNames(tables);
    const named = tables.find((table) => foldName(table.sheet ?? '') === foldName(sheet));
    const advice = names.length > 0 ? suggest(sheet, names) : 'Remove this key.';
    if (!named) report(['sheet'], `${from} has no visible sheet ${quote(sheet)}. ${advice}`);
    return named;
  }
  const hasItem = ({ cells }: CsvRow): boolean => cells.some((cell) => foldName(cell) === foldName(item));
  const fitting = tables.filter(({ rows }) => rows.slice(0, HEADER_ROWS).some(hasItem));
  if (fitting.length <= 1)
    return fitting[0] ?? tables.find(({ rows }) => rows.length > 0) ?? { rows: [], warnings: [] };
  const sheets = listNames(fitting)
    .map((name) => quote(name))
    .join(', ');
  report(['from'], `${from} has a column ${quote(item)} on several sheets: ${sheets}. Name one with "sheet".`);
  return undefined;
}

/** Finds the row with the most of the named columns. The widest wins a tie, since a title may equal a column's name. */
function findHeader(rows: CsvRow[], scope: CsvScope, report: ReportFault): CsvRow | undefined {
  const wanted = [scope.item, ...toArray(scope.groupBy)];
  const matches = ({ cells }: CsvRow, name: string): number =>
    cells.filter((cell) => foldName(cell) === foldName(name)).length;
  const found = (row: CsvRow): number => wanted.filter((name) => matches(row, name) > 0).length;
  const width = ({ cells }: CsvRow): number => cells.filter(Boolean).length;
  const [header] = rows.slice(0, HEADER_ROWS).sort((a, b) => found(b) - found(a) || width(b) - width(a));
  if (!header) {
    report(['from'], `${scope.from} is empty. Give it a header and a row for each item.`);
    return undefined;
  }
  const place = `${scope.from}:${header.line}`;
  for (const [index, name] of wanted.entries()) {
    const path = index === 0 ? ['item'] : ['groupBy', index - 1];
    const count = matches(header, name);
    if (count === 0) report(path, `${place} has no column ${quote(name)}. ${suggest(name, listUniqueColumns(header))}`);
    if (count > 1) report(path, `${place} has ${count} columns named ${quote(name)}. Rename all but one.`);
  }
  return wanted.every((name) => matches(header, name) === 1) ? header : undefined;
}

/** Lists the columns that can fill a placeholder, which excludes any name that two columns share. */
function listUniqueColumns({ cells }: CsvRow): string[] {
  const counts = new Map<string, number>();
  for (const cell of cells) counts.set(foldName(cell), (counts.get(foldName(cell)) ?? 0) + 1);
  return cells.filter((cell) => cell !== '' && counts.get(foldName(cell)) === 1);
}

/** A file that was joined from two exports has its header twice. */
function repeatsHeader({ cells }: CsvRow, header: CsvRow): boolean {
  return header.cells.every((name, index) => foldName(cells[index] ?? '') === foldName(name));
}

/** Sorts rows into groups, in the order in which they first appear. */
class ScopeBuilder {
  readonly members: ScopeEntry[] = [];
  readonly #width: number;
  readonly #columns: Map<string, number>;
  readonly #item: string;
  readonly #groupBy: string[];
  readonly #groups = new Map<string, ScopeEntry[]>();
  readonly #lines = new Map<string, number>();

  constructor(header: CsvRow, item: string, groupBy: string[]) {
    this.#width = header.cells.length;
    this.#columns = new Map(header.cells.map((name, index) => [foldName(name), index]));
    this.#item = item;
    this.#groupBy = groupBy;
  }

  /** Adds a row to the scope, or returns its fault. */
  add({ line, cells }: CsvRow): string | undefined {
    if (cells.slice(this.#width).some(Boolean)) {
      return 'This row has more cells than the header. Put quotes around a cell that holds the separator.';
    }
    for (const column of [this.#item, ...this.#groupBy]) {
      const fault = checkCell(this.#cell(cells, foldName(column)) ?? '');
      if (fault) return `The ${quote(column)} cell ${fault}`;
    }
    const name = this.#cell(cells, foldName(this.#item)) ?? '';
    const first = this.#lines.get(foldName(name));
    if (first) return `${quote(name)} is already on line ${first}. Scopes cannot overlap: keep one of the two rows.`;
    this.#lines.set(foldName(name), line);

    const { members, group } = this.#findOrAddGroup(cells);
    members.push({ name, values: (key) => (key === 'item' ? name : (this.#cell(cells, key) ?? group)) });
    return undefined;
  }

  #cell(cells: string[], column: string): string | undefined {
    const index = this.#columns.get(column);
    return index === undefined ? undefined : (cells[index] ?? '');
  }

  #findOrAddGroup(cells: string[]): { members: ScopeEntry[]; group?: string } {
    const names = this.#groupBy.map((column) => this.#cell(cells, foldName(column)) ?? '');
    let members = this.members;
    for (const [level, name] of names.entries()) {
      const path = JSON.stringify(names.slice(0, level + 1).map(foldName));
      let below = this.#groups.get(path);
      if (!below) {
        below = [];
        // A group has one value in its own column and those above it, and none in the columns below.
        const above = (key: string): number => this.#groupBy.findIndex((column) => foldName(column) === key);
        members.push({
          name,
          members: below,
          values: (key) => (key === 'group' ? name : names.slice(0, level + 1)[above(key)]),
        });
        this.#groups.set(path, below);
      }
      members = below;
    }
    return { members, group: names.at(-1) };
  }
}

function checkCell(cell: string): string | undefined {
  return cell === ''
    ? 'is blank. Fill it in (a merged cell is saved only in its first row), or delete the row.'
    : checkName(cell);
}
