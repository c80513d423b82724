import type { SharedV3Warning } from '@ai-sdk/provider';
import { type JsonObject, toCanonicalJson } from '../../boundary/json.ts';
import { listImages } from '../../boundary/message.ts';
import type { ModelRequest } from '../model.ts';
import type { ErrorReport } from './error-report.ts';
import type { Diagnosis } from './failure.ts';
import { estimateRoom, type LoweredBound, lowerBound, type RefusedBound } from './reply-bound.ts';
import { type Field, type FieldEdit, findNamedField, isBound, isInside, listFields } from './request-fields.ts';

/**
 * Where a field is edited. The JSON body has every field, but cannot be edited when a model object sends it or when it
 * is signed. The arguments of the AI SDK's model are edited then.
 */
export type Level = 'body' | 'options';

/** One way in which requests to a model must differ from the usual ones. */
export type Adjustment =
  | ({ type: 'field'; level: Level } & FieldEdit)
  | ({ type: 'bound' } & LoweredBound)
  | { type: 'no-format' }
  | { type: 'no-stream' }
  | { type: 'no-tools' }
  /** `always` means that the model takes no image. Otherwise it is one of these images that it refused. */
  | { type: 'no-images'; always: boolean; reason: string };

/** A request that the provider refused. */
export interface RefusedRequest extends RefusedBound {
  level: Level;
  fields: JsonObject;
  /** The part of the bound that cannot be lowered. */
  thinkingBudget: number;
  hasFormat: boolean;
  /** The adjustments that it was made with. */
  adjustments: Adjustment[];
}

const NAMES_FORMAT =
  /response.?(format|(json.?)?schema|mime.?type)|json.(schema|mode)|(text|output_config)\.format|output_format|structured.output|['"`]format['"`]/i;
const NAMES_TOOLS = /\btools?\b|tool.(choice|call|use)|function.?call/i;
/** The provider wants something more or something else in one transcript, which dropping a setting must not hide. */
const ABOUT_TRANSCRIPT = /\bmissing\b|passed back|signature|thinking\W* blocks?\b|without its required/i;
const ABOUT_VALUE = /\bvalues?\b|range|between|must be|should be|one of/i;
const SUGGESTION =
  /(?:\buse|did you mean|renamed to|replaced (?:by|with)|in favou?r of) (?:['"`](\w+)['"`]|(\w+_\w+)\b(?!\.\w))/i;
const NAMES_IMAGES = /image|\bvision\b|multi.?modal|content\W* must be a string/i;
const TAKES_NO_IMAGES = /support|unknown variant|not an? (multi.?modal|vision)|must be a string/i;
const ABOUT_ONE_IMAGE = /format|size|dimension|pixel|decod|corrupt|too (many|large)/i;
const CHAT_BOUNDS = ['max_tokens', 'max_completion_tokens'];
/** The library sends these fields by itself, so the user is not warned when one is dropped. */
const OWN_FIELDS = ['stream_options', 'include', 'messages', 'system', 'tools'];

/**
 * Finds the change that a refusal asks for. `unbounded` means that the provider takes the bound on a reply under no
 * name, so no request can be sent.
 */
export function findAdjustment(report: ErrorReport, request: RefusedRequest): Adjustment | 'unbounded' | undefined {
  const fields = listFields(request.fields);
  const lowered = lowerBound(report, request);
  if (lowered) return lowered.bound > request.thinkingBudget ? { type: 'bound', ...lowered } : undefined;

  if (request.hasFormat && NAMES_FORMAT.test(`${report.params} ${report.message}`)) return { type: 'no-format' };
  if (ABOUT_TRANSCRIPT.test(report.message)) return undefined;
  const field = findNamedField(fields, report);
  if (!field) return undefined;
  if (!isBound(field)) return adjustSetting(field, report, request);
  if (refusesName(report)) return renameBound(field, report, request);
  const others = fields.filter((other) => !isBound(other));
  const other = findNamedField(others, report);
  return other && adjustSetting(other, report, request);
}

/**
 * Whether a request should be sent again without tools that the job did not ask for. A model that has already called
 * one does take tools, so its error is about something else.
 */
export function refusesOptionalTools({ failure, report, about }: Diagnosis, { head, messages }: ModelRequest): boolean {
  if (!head.withoutTools || about !== undefined || messages.some(({ role }) => role === 'tool')) return false;
  return (
    failure.kind !== 'busy' && failure.kind !== 'overflow' && NAMES_TOOLS.test(`${report.params} ${report.message}`)
  );
}

/** Finds whether a request should be sent again without its images, which would fail every later turn too. */
export function findImageAdjustment(
  { failure, report, about }: Diagnosis,
  { messages }: ModelRequest,
): Adjustment | undefined {
  if (failure.kind === 'busy' || failure.kind === 'overflow' || about === 'content') return undefined;
  if (listImages(messages).length === 0 || !NAMES_IMAGES.test(`${report.params} ${report.message}`)) return undefined;
  const always = TAKES_NO_IMAGES.test(report.message) && !ABOUT_ONE_IMAGE.test(report.message);
  return { type: 'no-images', always, reason: failure.message };
}

function refusesName({ message, codes }: ErrorReport): boolean {
  const refusal = /unsupported|not (support|permitted|allowed)|unknown|unrecogni|unexpected|extra|deprecated|instead/i;
  return refusal.test(`${codes} ${message}`);
}

function adjustSetting({ path, value }: Field, report: ErrorReport, request: RefusedRequest): Adjustment {
  if (path.join() === 'stream') return { type: 'no-stream' };
  const edit = { type: 'field', level: request.level, path } as const;
  // Another role may send another value, which the provider may take.
  if (typeof value !== 'object' && ABOUT_VALUE.test(report.message)) return { ...edit, onlyValue: value };
  const to = findSuggestion(report);
  // Advice to use some other setting is no new name for this one.
  const isSameSetting = to?.split('_').some((word) => path.at(-1)?.split('_').includes(word) && word !== 'top');
  return to && isSameSetting && canRename(path, to, request) ? { ...edit, to } : edit;
}

function renameBound({ path }: Field, report: ErrorReport, request: RefusedRequest): Adjustment | 'unbounded' {
  const suggested = findSuggestion(report);
  const names = [
    ...(suggested && /max|tokens/i.test(suggested) ? [suggested] : []),
    ...(CHAT_BOUNDS.includes(path.join()) ? CHAT_BOUNDS : []),
  ];
  const to = names.find((name) => canRename(path, name, request));
  return to ? { type: 'field', level: request.level, path, to } : 'unbounded';
}

function findSuggestion({ message }: ErrorReport): string | undefined {
  const match = SUGGESTION.exec(message);
  return match?.[1] ?? match?.[2];
}

/** A field never gets a name that is in use or has been refused, so renaming cannot go round in a circle. */
function canRename(path: string[], to: string, { level, fields, adjustments }: RefusedRequest): boolean {
  const refused = adjustments.some((other) => other.type === 'field' && other.path.at(-1) === to);
  return level === 'body' && to !== path.at(-1) && !(to in fields) && !refused;
}

/** The bound to send: the one that was asked for, or the lowest that an adjustment sets. */
export function selectBound(adjustments: Adjustment[], asked: number): number {
  return Math.min(asked, ...adjustments.map((adjustment) => (adjustment.type === 'bound' ? adjustment.bound : asked)));
}

export function selectEdits(adjustments: Adjustment[], level: Level): FieldEdit[] {
  return adjustments.flatMap((edit) => (edit.type === 'field' && edit.level === level ? [edit] : []));
}

const USER_SETTING = /^(temperature|topP|seed|reasoningEffort|providerOptions\.)/;

/** What one model has been found to need. It lasts as long as the process. */
export class LearntAdjustments {
  readonly #known = new Map<string, Adjustment>();
  readonly #warned = new Set<string>();
  readonly #warn: (message: string) => void;

  constructor(warn: (message: string) => void) {
    this.#warn = warn;
  }

  /** The adjustments for one request: those that are known, and then those that its own call is trying. */
  combine(tried: Adjustment[], estimateInput: () => number): Adjustment[] {
    const known = [...this.#known.values()].map((adjustment) =>
      adjustment.type === 'bound' && adjustment.shared
        ? { ...adjustment, bound: estimateRoom(adjustment.shared, estimateInput()) }
        : adjustment,
    );
    return [...known, ...tried];
  }

  /** Keeps adjustments that got a request accepted. Calls that were refused together all report the same ones. */
  learn(adjustments: Adjustment[]): void {
    const edits = adjustments.filter((adjustment) => adjustment.type === 'field');
    for (const adjustment of adjustments) {
      if (adjustment.type === 'bound') {
        this.#learnBound(adjustment);
        continue;
      }
      if (adjustment.type === 'no-images') {
        if (adjustment.always) this.#known.set(adjustment.type, adjustment);
        this.#warnOnce('images', `refused images, so it is told that they are left out. ${adjustment.reason}`);
        continue;
      }
      this.#known.set(toCanonicalJson(adjustment), adjustment);
      if (adjustment.type === 'no-tools') {
        this.#warnOnce(
          'tools',
          'refuses tools, so workers see only the best passages of large sources, and cannot search them.',
        );
      }
      if (adjustment.type !== 'field' || adjustment.to || OWN_FIELDS.includes(adjustment.path[0] ?? '')) continue;
      if (edits.some((other) => isInside(adjustment.path, other.path))) continue;
      const { path, onlyValue } = adjustment;
      const setting = path.join('.') + (onlyValue === undefined ? '' : ` = ${JSON.stringify(onlyValue)}`);
      this.#warnOnce(setting, `refuses the setting ${setting}, so its calls go without it.`);
    }
  }

  /**
   * A package leaves out a setting that it knows the model to refuse. The user gets the same warning as for a refusal.
   */
  warnOfDropped(warnings: SharedV3Warning[]): void {
    for (const warning of warnings) {
      if (warning.type !== 'unsupported' || !USER_SETTING.test(warning.feature)) continue;
      const details = warning.details ? ` (${warning.details.replace(/\.$/, '')})` : '';
      this.#warnOnce(warning.feature, `does not take the setting ${warning.feature} as it is given${details}.`);
    }
  }

  #learnBound(adjustment: Extract<Adjustment, { type: 'bound' }>): void {
    const { shared, bound } = adjustment;
    const key = shared ? 'shared limit' : 'own limit';
    this.#known.set(key, adjustment);
    const limit = shared
      ? `${shared.tokens} tokens for a request and its reply together`
      : `${bound} tokens for a reply`;
    this.#warnOnce(key, `has a limit of ${limit}, so the bound on its replies is lowered to fit.`);
  }

  #warnOnce(key: string, message: string): void {
    if (this.#warned.has(key)) return;
    this.#warned.add(key);
    this.#warn(message);
  }
}
