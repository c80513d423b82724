import { foldName } from '../boundary/scope.ts';
import type { Aliases } from '../text/item-names.ts';
import { quote, suggest } from '../text/suggestions.ts';
import { prefixFaults, type ReportFault } from './faults.ts';
import { type Job, toArray } from './job.ts';
import { fillTemplate, listPlaceholders, parseTemplate } from './placeholders.ts';
import type { ScopeEntry } from './scope.ts';

interface AliasOptions {
  /** Every item of the scope, whether it will run or not. */
  items: ScopeEntry[];
  placeholders: string[];
  report: ReportFault;
}

/** Lists the other names of each item that has some. No name may mean two items. */
export function resolveAliases(written: NonNullable<Job['aliases']>, options: AliasOptions): Aliases {
  const { items, placeholders, report } = options;
  const byName = new Map(items.map((item) => [foldName(item.name), item]));
  const owners = new Map(byName);
  const aliases = new Map<string, string[]>();

  const add = (item: ScopeEntry, alias: string, report: ReportFault): void => {
    const owner = owners.get(foldName(alias));
    if (owner === item || alias.trim() === '') return;
    if (owner) {
      report([], `${quote(alias)} would name both ${quote(owner.name)} and ${quote(item.name)}. Give it to one.`);
      return;
    }
    owners.set(foldName(alias), item);
    aliases.set(item.name, [...(aliases.get(item.name) ?? []), alias.trim()]);
  };

  if (typeof written === 'string' || Array.isArray(written)) {
    for (const text of toArray<string>(written)) {
      const template = parseTemplate(text, placeholders, (message) => report([], message));
      const columns = listPlaceholders(template);
      if (columns.length === 0 && items.length > 1) {
        if (!text.includes('{')) report([], `${quote(text)} does not say whose name it is. Write ITEM: ${text}.`);
        continue;
      }
      for (const item of items.filter(({ values }) => columns.every((column) => values(column)))) {
        // A name may hold a comma, so the names in one cell are separated by semicolons.
        for (const alias of fillTemplate(template, item.values).split(';')) add(item, alias, report);
      }
    }
    return [...aliases];
  }
  const names = items.map(({ name }) => name);
  for (const [key, texts] of Object.entries(written)) {
    const item = byName.get(foldName(key));
    if (!item) report([key], () => `${quote(key)} is not an item of the scope. ${suggest(key, names)}`);
    else for (const alias of toArray<string>(texts)) add(item, alias, prefixFaults(report, key));
  }
  return [...aliases];
}
