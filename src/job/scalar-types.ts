import { z } from 'zod';
import type { Path } from '../schema/close.ts';
import { jobDefinition } from './definition.ts';

/** Whether the job takes a flag or a number at this path, and no text. */
export function takesFlagOrNumber(path: Path): boolean {
  const forms = listForms(jobDefinition, path).map(({ _zod }) => _zod.def.type);
  return !forms.includes('string') && forms.some((form) => ['boolean', 'number', 'literal'].includes(form));
}

function listForms(schema: z.core.$ZodType, path: Path): z.core.$ZodType[] {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodLazy) return listForms(schema.unwrap(), path);
  if (schema instanceof z.ZodPipe) return listForms(schema.out, path);
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((option) => listForms(option, path));
  const [key, ...rest] = path;
  if (key === undefined) return [schema];
  if (schema instanceof z.ZodArray) return typeof key === 'number' ? listForms(schema.element, rest) : [];
  if (schema instanceof z.ZodRecord) return listForms(schema.valueType, rest);
  return schema instanceof z.ZodObject && Object.hasOwn(schema.shape, key) ? listForms(schema.shape[key], rest) : [];
}
