import { foldName } from '../boundary/scope.ts';
import { suggest } from '../text/suggestions.ts';

/** Looks up a placeholder's value by its normalised name. */
export type PlaceholderValues = (name: string) => string | undefined;

/** A sequence of literal text and placeholders, whose names are normalised. */
export type Template = (string | { name: string })[];

const BRACES = /(\{\{[^{}\n]{1,100}\}\}|\{[^{}\n]{1,100}\})/;
const NAME = /^\s*[\p{L}_][\p{L}\p{N}\p{M}_ -]*$/u;

/**
 * Splits text at its placeholders. Braces around anything but a name, as in JSON or `*.{md,html}`, stay text, and
 * `{{name}}` gives the text `{name}`.
 */
export function parseTemplate(text: string, known: string[], report: (message: string) => void): Template {
  return text.split(BRACES).map((part, index) => {
    if (index % 2 === 0) return part;
    const inner = part.slice(1, -1);
    if (inner.startsWith('{')) return inner;
    const name = foldName(inner);
    if (known.some((candidate) => foldName(candidate) === name)) return { name };
    if (NAME.test(inner)) {
      const fix = suggest(
        part,
        known.map((candidate) => `{${candidate}}`),
      );
      report(`${part} is not a placeholder here. ${fix} For the braces themselves, write {${part}}.`);
    }
    return part;
  });
}

/** Returns the template that stands for exactly this text. */
export function escapeBraces(text: string): string {
  return text.replace(/\{[^{}\n]{1,100}\}/g, '{$&}');
}

export function fillTemplate(template: Template, values: PlaceholderValues): string {
  return template.map((part) => (typeof part === 'string' ? part : (values(part.name) ?? ''))).join('');
}

export function listPlaceholders(template: Template): string[] {
  return template.flatMap((part) => (typeof part === 'string' ? [] : [part.name]));
}
